import re
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

NEW = {"password": "a new long phrase", "again": "a new long phrase"}


def choose(client, link, form=NEW):
    return client.post(client.get(link).url, form)


def test_changing_a_password_ends_other_sessions(client, sign_in, requester, events):
    elsewhere = Client()
    elsewhere.force_login(requester)
    sign_in()
    assert "not your current" in client.post("/accounts/password/", {"current": "wrong", **NEW}).text
    assert client.post("/accounts/password/", {"current": "correct horse", **NEW}, follow=True).status_code == 200
    assert (client.get("/accounts/").status_code, elsewhere.get("/accounts/").status_code) == (200, 302)
    assert "user.password_changed" in events()


def test_a_mailed_link_sets_a_password_once(client, settings, make_user, drain, mailoutbox, sign_in, signed_in):
    settings.EMAIL_HOST = "mail.example"
    make_user("ada", email="Ada@example.com")
    replies = [client.post("/accounts/reset/", {"email": name}) for name in ("ada@example.com", "nobody@example.com")]
    assert replies[0].url == replies[1].url
    drain()
    [mail] = mailoutbox
    link = re.search(r"http\S+", mail.body)[0]
    assert link.startswith(settings.PUBLIC_URL)
    assert "too common" in choose(client, link, {"password": "password123", "again": "password123"}).text
    choose(client, link)
    assert not signed_in()
    assert "no longer works" in client.get(link).text
    assert sign_in(NEW["password"], username="ada").status_code == 302


def test_without_mail_the_page_says_whom_to_ask(client, settings, db):
    settings.EMAIL_HOST = ""
    assert "Ask an admin" in client.get("/accounts/reset/").text


def test_the_link_command_lets_in_someone_who_has_no_password(client, requester, sign_in):
    requester.set_unusable_password()
    requester.save()
    call_command("link", "requester", stdout=(printed := StringIO()))
    choose(client, printed.getvalue().strip())
    assert sign_in(NEW["password"]).status_code == 302
    with pytest.raises(CommandError, match="No active user is named nobody"):
        call_command("link", "nobody")

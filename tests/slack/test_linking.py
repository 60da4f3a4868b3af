"""Linking takes a sign-in here and a code sent from the same Slack account, and ends with the person's access."""

import re
from urllib.parse import urlsplit

import pytest
from django.utils import timezone

from agentdesk.accounts import letting_in, passwords, recovery
from agentdesk.accounts.deactivation import end_access
from agentdesk.accounts.erasure import erase_person
from agentdesk.chat.models import Message
from agentdesk.core.models import AuditEvent
from agentdesk.slack import posts
from agentdesk.slack.models import Invitation, Link, Post
from agentdesk.workspace.applying import apply_data
from tests.runs.steps import answer, hold
from tests.support.axe import check_page
from tests.support.slack import buttons, words


def address_for(person):
    person.say("hello")
    return urlsplit(buttons(person.messages[-1])["Link my account"]["url"]).path


def code_for(person, client):
    return re.search(r'id="slack-code">([\d ]+)<', client.post(address_for(person)).text)[1]


def test_an_unlinked_person_gets_only_a_private_address_whatever_their_name(slack, chat):
    person = slack.person(chat.user.username)
    person.mention("refund ORD-1")

    assert [each["channel"] for each in slack.messages] == [person.channel]
    assert [each["channel"] for each in slack.whispers] == ["C0GENERAL"]
    assert "/accounts/" not in str(slack.whispers)
    assert not (Message.objects.exists() or Link.objects.exists())


def test_signing_in_and_sending_the_code_links_once(slack, chat):
    person = slack.person("<b>sample</b>")
    path = address_for(person)
    assert "&lt;b&gt;sample&lt;/b&gt;" in chat.client.get(path).text
    code = re.search(r'id="slack-code">([\d ]+)<', chat.client.post(path).text)[1]
    assert (chat.client.get(path).status_code, Link.objects.exists()) == (404, False)

    person.say(code)
    assert (Link.objects.get().user, Link.objects.get().slack_user_id) == (chat.user, person.id)
    assert "You are linked to requester" in words(person.messages[-1])
    assert AuditEvent.objects.get(kind="slack.linked").actor_id == chat.user.pk
    assert "Unlink" in chat.client.get("/accounts/").text


def test_a_forwarded_address_links_nobody(slack, chat):
    sender, colleague = slack.person(), slack.person()
    code = code_for(sender, chat.client)
    colleague.say(code)
    for guess in ("0000 0001", "0000 0002", "0000 0003", code):
        sender.say(guess)

    assert not Link.objects.exists()
    assert words(sender.messages).count("That is not the code") == 3


def test_the_address_needs_a_recent_sign_in_and_expires(slack, chat):
    path = address_for(slack.person())
    session = chat.client.session
    session["signed_in_at"] = 0
    session.save()
    assert chat.client.post(path)["Location"].startswith("/accounts/confirm/")

    chat.client.force_login(chat.user)
    Invitation.objects.update(expires_at=timezone.now())
    assert chat.client.post(path).status_code == 404


def use_admins_link(chat, admin):
    letting_in.make_link(user=chat.user, admin=admin, removes_authenticator=False)
    letting_in.use_link(link=chat.user.admin_links.get(), password="another long one")


def set_password_by_file(chat):
    chat.monkeypatch.setenv("NEW_PASSWORD", "another long one")
    entry = {"username": chat.user.username, "password": {"env": "NEW_PASSWORD"}}
    apply_data({"users": [entry]}, actor=None, from_web=False)


ENDINGS = {
    "their own": lambda chat, admin: chat.client.post("/accounts/slack/unlink/"),
    "deactivation": lambda chat, admin: end_access(user=chat.user, actor=admin),
    "erasure": lambda chat, admin: erase_person(user=chat.user, actor=admin),
    "restore": lambda chat, admin: recovery.hold_after_restore(keep_tokens=True),
    "an admin's link": use_admins_link,
    "a new password": lambda chat, admin: passwords.set_password(user=chat.user, password="another long one"),
    "a password from the workspace file": lambda chat, admin: set_password_by_file(chat),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_ending_a_link_blanks_its_messages_and_voids_a_code(slack, asker, chat, admin, ending):
    chat.script([answer("The margin is 40%.")])
    asker.say("what is the margin?")
    code = code_for(other := slack.person(), chat.client)

    ENDINGS[ending](chat, admin)
    chat.drain()
    other.say(code)

    assert words(asker.messages) == posts.BLANK.text
    assert not (Link.objects.exists() or Post.objects.exists())
    assert AuditEvent.objects.filter(kind="slack.unlinked").count() == 1


def test_an_old_button_does_nothing_once_unlinked(asker, chat):
    chat.script([hold()])
    asker.say("put ORD-1 on hold")
    card = asker.messages[-1]
    chat.post("/accounts/slack/unlink/")
    asker.press("Confirm", on=card)

    assert "not linked" in words(asker.whispers)
    assert not chat.desk.target.ledger


@pytest.mark.integration
def test_the_pages_in_a_browser(transactional_db, slack, requester, page_as, live_server):
    person, page = slack.person("Sample person"), page_as(requester)
    page.goto(live_server.url + address_for(person))
    check_page(page)
    page.get_by_role("button", name="This is my Slack account").click()
    person.say(page.locator("#slack-code").inner_text())
    check_page(page)
    page.goto(f"{live_server.url}/accounts/")
    check_page(page)
    page.get_by_role("button", name="Unlink").click()
    page.get_by_text("Not linked", exact=True).wait_for()
    assert not Link.objects.exists()

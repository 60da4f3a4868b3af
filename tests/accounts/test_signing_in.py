import re
import time
from datetime import timedelta
from importlib import import_module

import pyotp
import pytest
from django.apps import apps
from django.contrib.auth import BACKEND_SESSION_KEY, HASH_SESSION_KEY, SESSION_KEY
from django.contrib.sessions.backends import db
from django.db.models import F

from agentdesk.accounts import authenticators, sessions, throttling
from agentdesk.accounts.models import Attempt, Authenticator, ExternalIdentity, Session
from agentdesk.core.models import AuditPayload


def test_signing_in_and_out_is_audited(client, sign_in, signed_in, events):
    assert "do not match" in sign_in("wrong").text
    assert sign_in(next="/review/").url == "/review/"
    assert signed_in()
    client.post("/accounts/logout/")
    assert not signed_in()
    assert events() == ["user.sign_in_failed", "user.signed_in", "user.signed_out"]


def test_a_password_typed_as_a_name_is_not_kept(sign_in):
    sign_in(username="hunter2-hunter2")
    assert "hunter2" not in AuditPayload.objects.get().text + Attempt.objects.get().account


@pytest.mark.parametrize("destination", ["https://elsewhere.example/", "//elsewhere.example", "javascript:1", "/a\nb"])
def test_signing_in_leads_only_to_our_own_pages(sign_in, destination):
    assert sign_in(next=destination).url == "/"


def test_a_deactivated_person_cannot_sign_in(sign_in, signed_in, requester):
    requester.is_active = False
    requester.save()
    sign_in()
    assert not signed_in()


def test_guessing_is_stopped_for_a_while_and_only_where_it_came_from(sign_in, signed_in):
    for _ in range(throttling.PER_ACCOUNT_AND_ADDRESS):
        assert sign_in("wrong").status_code == 200
    refused = sign_in()
    assert refused.status_code == 429 and "Too many attempts" in refused.text and not signed_in()
    assert sign_in(address="10.0.0.2").status_code == 302
    Attempt.objects.update(at=F("at") - throttling.WINDOW - timedelta(seconds=1))
    assert sign_in().status_code == 302


def test_guessing_from_many_addresses_is_stopped_too(sign_in):
    for number in range(throttling.PER_ACCOUNT):
        sign_in("wrong", address=f"10.0.1.{number}")
    assert sign_in().status_code == 429


def test_signing_in_again_needs_ones_own_password(client, sign_in, age_session, make_user):
    other = make_user("other")
    other.set_password("another one")
    other.save()
    sign_in()
    age_session()
    asked = client.get("/accounts/tokens/new/")
    assert asked.url == "/accounts/confirm/?next=%2Faccounts%2Ftokens%2Fnew%2F"
    assert "do not match" in client.post(asked.url, {"username": "other", "password": "another one"}).text
    assert client.post(asked.url, {"password": "correct horse"}, follow=True).request["PATH_INFO"].endswith("/new/")


class TestAuthenticator:
    @pytest.fixture
    def app(self, requester):
        app = pyotp.TOTP(authenticators.new_secret())
        app.recovery = authenticators.enrol(user=requester, secret=app.secret, code=app.now())
        app.next = app.at(time.time() + 30)
        return app

    def answer(self, client, code):
        return client.post("/accounts/login/code/", {"code": code})

    def test_a_password_alone_is_not_enough(self, client, app, sign_in, signed_in):
        assert sign_in(next="/review/").url == "/accounts/login/code/"
        assert not signed_in()
        assert self.answer(client, f"{app.next[:3]} {app.next[3:]}").url == "/review/"
        assert signed_in()

    def test_a_code_alone_is_not_enough(self, client, app, signed_in):
        assert self.answer(client, app.next).url == "/accounts/login/"
        assert not signed_in()

    @pytest.mark.parametrize("pick", [lambda app: app.next, lambda app: app.recovery[0].upper()])
    def test_a_code_works_once(self, requester, app, pick):
        assert [authenticators.use_code(user=requester, code=pick(app)) for _ in range(2)] == [True, False]

    def test_the_right_password_buys_no_more_guesses(self, client, app, sign_in):
        for _ in range(throttling.PER_ACCOUNT_AND_ADDRESS):
            sign_in()
            assert "not right" in self.answer(client, "éé").text
        assert self.answer(client, app.next).status_code == 429

    def test_no_secret_is_stored_in_the_clear(self, app):
        stored = str(Authenticator.objects.values().get())
        assert app.secret not in stored and app.recovery[0] not in stored

    def test_an_old_session_cannot_turn_it_off(self, client, app, requester, age_session):
        client.force_login(requester)
        age_session()
        client.post("/accounts/authenticator/", {"remove": "1"})
        assert authenticators.is_enrolled(requester)
        client.force_login(requester)
        client.post("/accounts/authenticator/", {"remove": "1"})
        assert not authenticators.is_enrolled(requester)


class TestRequiredAuthenticator:
    PAGE = "/accounts/authenticator/"

    @pytest.fixture(autouse=True)
    def _required(self, settings):
        settings.REQUIRE_AUTHENTICATOR = True

    def test_nothing_opens_until_one_is_added_and_then_it_stays(self, client, sign_in, requester):
        sign_in()
        assert client.post("/accounts/tokens/new/").url == self.PAGE
        assert client.get("/review/", headers={"HX-Request": "true"})["HX-Redirect"] == self.PAGE
        key = re.search(r'id="key">(\w+)', client.get("/review/", follow=True).text)[1]
        client.post(self.PAGE, {"code": pyotp.TOTP(key).now()})
        assert client.get("/review/").status_code == 200
        assert client.post(self.PAGE, {"remove": "1"}).status_code == 403
        assert authenticators.is_enrolled(requester)

    def test_an_old_session_signs_in_again_first_or_signs_out(self, client, sign_in, signed_in, age_session):
        sign_in()
        age_session()
        assert client.get("/review/", follow=True).request["PATH_INFO"] == "/accounts/confirm/"
        client.post("/accounts/logout/")
        assert not signed_in()

    def test_single_sign_on_and_tokens_are_left_alone(self, client, api, requester, reviewer):
        ExternalIdentity.objects.create(user=reviewer, issuer="provider", subject="1")
        client.force_login(reviewer)
        assert client.get("/review/").status_code == api(requester).get("/api/v1/actions/").status_code == 200


def test_a_copy_of_the_database_opens_no_session(client, requester):
    client.force_login(requester)
    key, stored = client.cookies["sessionid"].value, Session.objects.get(user_id=requester.pk)
    assert key not in stored.session_key + stored.session_data
    client.cookies["sessionid"] = stored.session_key
    assert client.get("/playbooks/").status_code == 302
    client.cookies["sessionid"] = key
    assert client.get("/playbooks/").status_code == 200
    client.logout()
    assert not Session.objects.exists()


def test_a_session_from_before_the_upgrade_stays_open(client, requester):
    old = db.SessionStore()
    old.update(
        {
            SESSION_KEY: str(requester.pk),
            BACKEND_SESSION_KEY: sessions.BACKEND,
            HASH_SESSION_KEY: requester.get_session_auth_hash(),
        }
    )
    old.save()
    import_module("agentdesk.accounts.migrations.0002_hashed_sessions").keep_people_signed_in(apps, None)
    client.cookies["sessionid"] = old.session_key
    assert client.get("/playbooks/").status_code == 200
    assert not old.model.objects.exists()

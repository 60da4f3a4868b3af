import time
from urllib.parse import parse_qs, urlsplit

import httpx2
import oidc_provider_mock
import pytest
from django.contrib.auth.models import Group

from agentdesk.accounts import passwords
from agentdesk.core.models import User
from agentdesk.stack.ports import free_port

ADA = {
    "preferred_username": "ada",
    "email": "ada@example.com",
    "given_name": "Ada",
    "groups": ["staff", "emea-finance"],
}


@pytest.fixture(scope="module")
def provider():
    with pytest.MonkeyPatch.context() as patch, oidc_provider_mock.run_server_in_thread() as server:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        with httpx2.Client(base_url=f"http://127.0.0.1:{server.server_port}", trust_env=False) as client:
            yield client


@pytest.fixture(autouse=True)
def _configured(settings, provider, db):
    settings.OIDC_ISSUER = str(provider.base_url)
    settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = "desk", "secret"
    settings.OIDC_GROUPS = [("emea-finance", "finance"), ("helpdesk", "support")]
    settings.OIDC_ATTRIBUTES = [("org.region", "region")]
    settings.OIDC_ADMIN_GROUP = "desk-admins"


@pytest.fixture
def visit(client, provider):
    """Go to the provider as someone with these claims, and return the address that it sends the browser back to."""

    def go(claims, subject="subject-1", query=""):
        provider.put(f"/users/{subject}", json=claims).raise_for_status()
        return provider.post(client.get(f"/accounts/oidc/?{query}").url, data={"sub": subject}).headers["Location"]

    return go


def groups(username):
    return sorted(User.objects.get(username=username).groups.values_list("name", flat=True))


def test_a_first_visit_makes_the_person_with_mapped_groups_and_attributes(client, visit, signed_in):
    assert client.get(visit({**ADA, "org": {"region": "EU"}}, query="next=/review/")).url == "/review/"
    ada = User.objects.get()
    assert (ada.username, ada.first_name, ada.attributes, ada.is_admin) == ("ada", "Ada", {"region": "EU"}, False)
    assert groups("ada") == ["finance"] and signed_in() and not ada.has_usable_password()


def test_each_visit_follows_the_provider_and_keeps_what_an_admin_gave(client, visit, events):
    client.get(visit({**ADA, "org": {"region": "EU"}}))
    User.objects.get().groups.create(name="by hand")
    client.get(visit({**ADA, "preferred_username": "renamed", "groups": ["helpdesk", "desk-admins"]}))
    ada = User.objects.get()
    assert (groups("ada"), ada.attributes, ada.is_admin) == (["by hand", "support"], {}, True)
    assert events().count("user.provisioned") == 2


def test_a_mapped_group_that_only_looks_like_one_here_is_neither_made_nor_joined(client, visit, signed_in, caplog):
    Group.objects.create(name="Finance")
    client.get(visit(ADA))
    assert signed_in() and groups("ada") == [] and "spelt 'Finance' here" in caplog.text
    assert not Group.objects.filter(name="finance").exists()


def test_a_matching_name_does_not_open_someone_elses_account(client, visit, admin, signed_in):
    assert client.get(visit({**ADA, "preferred_username": "Admin"})).status_code == 409
    assert not signed_in()


@pytest.mark.parametrize(
    ("allowed", "verified", "linked"), [(True, True, True), (True, False, False), (False, True, False)]
)
def test_accounts_are_linked_only_by_a_verified_email_and_only_if_asked(
    client, settings, visit, make_user, signed_in, allowed, verified, linked
):
    settings.OIDC_LINK_BY_EMAIL = allowed
    make_user("ada", email="ada@example.com")
    client.get(visit({**ADA, "email_verified": verified}))
    assert signed_in() == linked
    assert passwords.with_passwords().exists() != linked


def test_someone_outside_the_required_group_is_refused_and_loses_their_groups(client, settings, visit):
    settings.OIDC_REQUIRED_GROUP = "staff"
    assert client.get(visit(ADA)).status_code == 302
    assert client.get(visit({**ADA, "groups": ["emea-finance"]})).status_code == 403
    assert groups("ada") == []


def test_a_deactivated_person_is_refused(client, visit):
    client.get(visit(ADA))
    User.objects.update(is_active=False)
    assert "deactivated" in client.get(visit(ADA)).text


def test_a_reply_works_once_and_only_in_the_browser_that_asked(client, visit):
    reply = visit(ADA)
    assert type(client)().get(reply).status_code == 403
    assert [client.get(reply).status_code for _ in range(2)] == [302, 403]


def test_the_request_uses_pkce_and_can_insist_on_a_fresh_sign_in(client):
    asked = parse_qs(urlsplit(client.get("/accounts/oidc/?again=1").url).query)
    assert (asked["code_challenge_method"], asked["prompt"], asked["max_age"]) == (["S256"], ["login"], ["0"])


def test_signing_in_again_needs_the_provider_to_have_asked(client, visit):
    assert client.get(visit({**ADA, "auth_time": int(time.time()) - 3600}, query="again=1")).status_code == 403
    assert client.get(visit({**ADA, "auth_time": int(time.time())}, query="again=1")).status_code == 302
    assert client.get("/accounts/tokens/new/").status_code == 200


def test_a_provider_that_is_down_is_named(client, settings):
    settings.OIDC_ISSUER = f"http://127.0.0.1:{free_port()}"
    assert "provider cannot be reached" in client.get("/accounts/oidc/").text


def test_passwords_can_be_turned_off(settings, sign_in, signed_in):
    settings.PASSWORD_SIGN_IN = False
    assert "Continue with single sign-on" in sign_in().text
    assert not signed_in()

import base64
import json
import time
from datetime import timedelta

import pytest
from django.contrib.auth import authenticate
from django.db import IntegrityError, transaction
from django.test import Client
from django.utils import timezone
from joserfc import jwt
from joserfc.jwk import OctKey

from agentdesk.chat.embedded import embeds, sessions
from agentdesk.core import access, snapshot
from agentdesk.core.errors import InvalidInput, Unauthorized
from agentdesk.core.models import ApiToken, AuditEvent, User
from agentdesk.core.tokens import issue_token
from tests.support.customers import ORIGIN, SECRET, assertion

OTHER = "another-secret-that-is-long-enough-too"


def stands(customer):
    try:
        return bool(sessions.resume(customer.token))
    except Unauthorized:
        return False


def unsigned():
    parts = [{"alg": "none"}, {"sub": "c-1", "aud": "site", "exp": time.time() + 300}]
    return "".join(base64.urlsafe_b64encode(json.dumps(each).encode()).decode().rstrip("=") + "." for each in parts)


def test_a_customer_is_created_on_first_sight_and_known_after(shop):
    first = shop.customer("c-1", name="Sample  buyer", email="buyer@example.com", attributes={"customer_id": "CUS-1"})
    assert access.person(first.user.pk).attributes == {"customer_id": "CUS-1"}
    assert (first.user.display_name, first.user.attributes) == ("Sample buyer (customer)", {"customer_id": "CUS-1"})
    assert (first.user.email, first.user.claimed_email) == ("", "buyer@example.com")
    assert access.group_names(first.user.pk) == ["customers"]

    again = shop.customer("c-1", attributes={"customer_id": "CUS-2"})
    assert again.user == first.user and again.token != first.token
    assert access.person(first.user.pk).attributes == {"customer_id": "CUS-2"}
    assert shop.customer("C-1").user != first.user
    assert shop.customer(17).user == shop.customer("17").user
    kinds = list(AuditEvent.objects.filter(actor_id=first.user.pk).order_by("pk").values_list("kind", flat=True))
    assert kinds == ["customer.created", "customer.changed"]


BAD = {
    "forged": lambda: assertion(secret=OTHER),
    "expired": lambda: assertion(exp=int(time.time()) - 1),
    "endless": lambda: assertion(exp=None),
    "milliseconds": lambda: assertion(exp=int(time.time() * 1000)),
    "expiry as text": lambda: assertion(exp="never"),
    "early": lambda: assertion(nbf=int(time.time()) + 200),
    "wrong audience": lambda: assertion(aud="sites"),
    "wrong audiences": lambda: assertion(aud=["other"]),
    "no audience": lambda: assertion(aud=None),
    "no subject": lambda: assertion(None),
    "blank subject": lambda: assertion(" "),
    "subject with a null": lambda: assertion("a\0"),
    "subject true": lambda: assertion(True),
    "long subject": lambda: assertion("x" * 256),
    "attributes as a list": lambda: assertion(attributes=["a"]),
    "attributes with a null": lambda: assertion(attributes={"id": "a\0b"}),
    "huge": lambda: assertion(attributes={"a": "x" * 9000}),
    "unsigned": unsigned,
    "another algorithm": lambda: jwt.encode(
        {"alg": "HS512"}, {"sub": "c", "aud": "site", "exp": time.time() + 99}, OctKey.import_key(SECRET), ["HS512"]
    ),
    "no JWT": lambda: "a.b.c",
    "not ASCII": lambda: "é.é.é",
    "empty": lambda: "",
    "a number": lambda: 5,
}


@pytest.mark.parametrize("kind", BAD)
def test_a_bad_assertion_gets_nothing_even_where_anyone_may_visit(shop, kind):
    shop.configure(anonymous_groups=["visitors"])
    reply = shop.knock(assertion=BAD[kind]())
    assert (reply.status_code, reply["Content-Type"]) == (401, "application/problem+json")
    assert not User.everyone.exclude(audience=None).exists() and not ApiToken.objects.exists()


@pytest.mark.parametrize("body", ["", "{", "[]", "null", '{"embed": 1}', '{"embed": "site"}', '{"embed": "\\u0000"}'])
def test_anything_else_is_401(shop, body):
    assert Client().post("/api/v1/sessions/", body, "application/json").status_code == 401


def test_an_unknown_embed_looks_like_a_wrong_secret(shop):
    unknown, forged = shop.knock(embed="other", assertion=assertion()), shop.knock(assertion=assertion(secret=OTHER))
    assert unknown.json() == forged.json()


def test_a_staff_members_name_or_email_is_just_another_customer(shop, admin, reviewer):
    for person in (admin, reviewer):
        customer = shop.customer(person.username, name=person.username, email=person.email or "a@example.com").user
        assert customer != person and not customer.is_admin and customer.username != person.username
        assert access.group_names(customer.pk) == ["customers"]


def test_the_same_subject_in_another_embed_is_someone_else(shop):
    first = shop.customer("c-1")
    shop.configure(name="other")
    assert shop.knock(embed="other", assertion=assertion("c-1")).status_code == 401
    assert shop.knock(embed="other", assertion=assertion("c-1", aud="other")).status_code == 201
    assert User.everyone.filter(sub="c-1").exclude(pk=first.user.pk).count() == 1


@pytest.mark.parametrize(
    "change", [{"is_superuser": True}, {"is_auditor": True}, {"password": "pbkdf2"}, {"email": "a@example.com"}]
)
def test_the_database_lets_no_customer_become_staff(shop, change):
    user = shop.customer().user
    with pytest.raises(IntegrityError), transaction.atomic():
        User.everyone.filter(pk=user.pk).update(**change)


def test_a_customer_has_no_way_into_the_main_site(shop):
    user = shop.customer().user
    assert not User.objects.filter(pk=user.pk).exists() and authenticate(username=user.username, password="") is None
    with pytest.raises(InvalidInput):
        issue_token(user=user, actor=None)
    (browser := Client()).force_login(user)
    assert browser.get("/").status_code == 302


def test_a_customer_who_comes_or_changes_costs_no_process_its_snapshot(shop):
    before = snapshot.refresh()
    shop.customer("c-1"), shop.customer("c-1", name="Other", attributes={"cart": 2}), shop.customer("c-2")
    assert snapshot.refresh() == before


def test_a_secret_is_rotated_with_no_gap_and_its_sessions_end_with_it(shop):
    old = shop.customer()
    shop.configure(secret=OTHER, previous_secret=SECRET)
    new = shop.customer(secret=OTHER)
    assert stands(old) and stands(new) and shop.customer().user == new.user == old.user

    shop.configure(previous_secret=None)
    assert not stands(old) and stands(new) and shop.knock(assertion=assertion()).status_code == 401


def test_a_secret_in_the_environment_counts_only_if_it_is_set_and_long_enough(shop, monkeypatch):
    shop.configure(secret={"env": "SHOP_SECRET"})
    assert shop.knock(assertion=assertion()).status_code == 401
    monkeypatch.setenv("SHOP_SECRET", "fifteen-letters")
    assert shop.knock(assertion=assertion(secret="fifteen-letters")).status_code == 401
    monkeypatch.setenv("SHOP_SECRET", SECRET)
    assert shop.knock(assertion=assertion()).status_code == 201


@pytest.mark.parametrize("ending", ["time", "off", "deleted", "blocked"])
def test_a_session_ends(shop, ending):
    customer = shop.customer()
    assert stands(customer)
    match ending:
        case "time":
            assert ApiToken.objects.get().expires_at <= timezone.now() + timedelta(minutes=15)
            ApiToken.objects.update(expires_at=timezone.now())
        case "off":
            shop.configure(enabled=False)
        case "deleted":
            embeds.delete(shop.embed)
        case "blocked":
            User.everyone.filter(pk=customer.user.pk).update(is_active=False)
    assert customer.get("conversations/").status_code == 401
    assert shop.knock(assertion=assertion()).status_code == (201 if ending == "time" else 401)


def test_visitors_are_off_by_default_and_come_back_only_by_their_own_pass(shop):
    assert shop.knock().status_code == 401
    first = shop.visitor()
    assert shop.visitor(visitor=first.visitor).user == first.user
    assert shop.visitor(visitor=first.user.sub).user != first.user
    assert shop.customer(first.user.sub).user != first.user
    shop.configure(anonymous_groups=[])
    assert not stands(first)


@pytest.mark.parametrize("origin", ["https://other.example", "http://shop.example", f"{ORIGIN}.other.example", "null"])
def test_only_a_listed_origin_may_call(shop, origin):
    listed, unlisted = (shop.knock({"Origin": each}, assertion=assertion()) for each in (ORIGIN, origin))
    assert (listed.status_code, listed["Access-Control-Allow-Origin"]) == (201, ORIGIN)
    assert unlisted.status_code == 401 and "Access-Control-Allow-Origin" not in unlisted

    refused = shop.customer().get("conversations/", headers={"Origin": origin})
    assert refused.status_code == 403 and "origins" in refused.text and "Access-Control-Allow-Origin" not in refused

    for each, answer in ((ORIGIN, ORIGIN), (origin, None)):
        asking = {"Origin": each, "Access-Control-Request-Method": "POST"}
        assert Client().options("/api/v1/sessions/", headers=asking).get("Access-Control-Allow-Origin") == answer


def test_another_embeds_origin_is_not_listed(shop):
    customer = shop.customer()
    shop.configure(name="other", origins=["https://other.example"])
    assert "origins" in customer.get("conversations/", headers={"Origin": "https://other.example"}).text
    assert shop.knock({"Origin": "https://other.example"}, assertion=assertion()).status_code == 401

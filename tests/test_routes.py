"""Every route, as each kind of person. A new route fails here until tests/routes.txt says who may reach it."""

import json
import re
from copy import deepcopy
from pathlib import Path
from urllib.parse import urlencode

import pytest
from django.db import transaction
from django.test import Client
from django.urls import get_resolver

from agentdesk.core.models import TokenScope
from agentdesk.core.tokens import issue_token
from tests.support.furnished import furnish, furnish_for_customer

ROLES = ("anonymous", "outsider", "requester", "reviewer", "granted", "auditor", "admin")
CUSTOMERS = ("customer", "other-customer")
SHORTHAND = {"anyone": ROLES + CUSTOMERS, "signed-in": ROLES[1:], "customers": CUSTOMERS, "nobody": ()}
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
REFUSALS = (401, 403, 404, 405)
FORM = "application/x-www-form-urlencoded"
POLICY_TEXT = "can be refunded within 30 days"


def routes(patterns=None, prefix="/"):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if hasattr(pattern, "url_patterns"):
            yield from routes(pattern.url_patterns, f"{prefix}{pattern.pattern}")
        else:
            yield prefix + str(pattern.pattern).strip("^$?")


def read_table():
    lines = [line.split() for line in Path(__file__).with_name("routes.txt").read_text().splitlines()]
    return {
        route: {role for word in words for role in SHORTHAND.get(word, [word])}
        for route, *words in filter(None, lines)
        if route != "#"
    }


def address(route, values):
    """Fill each parameter from the most specific key: `WORD/NAME`, `NAME`, then the words that come before it."""

    def value(match):
        words = [part for part in route[: match.start()].split("/") if part and "<" not in part]
        keys = [f"{words[-1]}/{match[1]}", match[1], *("/".join(words[start:]) for start in range(len(words)))]
        known = [values[key] for key in keys if key in values]
        assert known, f"tests/support/furnished.py has no {match[1]} for {route}"
        return str(known[0])

    return re.sub(r"<\w+:(\w+)>", value, route)


class Visitor:
    """Uses a token with every scope for the API, and a session for pages. A customer tries both on everything."""

    def __init__(self, user, *, may_read, token=None):
        self.client = Client(raise_request_exception=False)
        self.may_read, self.headers, self.faults = may_read, {}, []
        if user:
            self.client.force_login(user)
            secret = token or issue_token(user=user, actor=None, scopes=TokenScope.values)
            self.headers = {"Authorization": f"Bearer {secret}"}
        self.page_headers = self.headers if token else {}
        self.cookies = self.client.cookies

    def gets_through(self, path, body):
        """Whether any method is answered with something other than a refusal."""
        replies = (self._ask(method, path, body) for method in (METHODS if path.startswith("/api/") else METHODS[:2]))
        return any(
            reply.status_code not in REFUSALS and "/accounts/login/?next=" not in reply.headers.get("Location", "")
            for reply in replies
        )

    def _ask(self, method, path, body):
        self.client.cookies = deepcopy(self.cookies)
        with transaction.atomic():
            if path.startswith(("/api/", "/mcp")):
                reply = self.client.generic(method, path, json.dumps(body), "application/json", headers=self.headers)
            else:
                reply = self.client.generic(method, path, urlencode(body), FORM, headers=self.page_headers)
            transaction.set_rollback(True)
        if reply.status_code == 500:
            self.faults.append(f"{method} {path} fails: {reply.exc_info}")
        if not (self.may_read or reply.streaming) and POLICY_TEXT in reply.text:
            self.faults.append(f"{method} {path} shows a document to someone who may not read it")
        return reply


def test_every_route_is_in_the_table():
    assert set(routes()) ^ set(read_table()) == set(), "Add new routes to tests/routes.txt, and remove old ones."


@pytest.mark.integration
@pytest.mark.timeout(900)
def test_each_route_admits_exactly_whom_the_table_says(desk, shop, outsider, admin, make_user, monkeypatch):
    monkeypatch.setattr("django.db.connections.close_all", lambda: None)  # Streams let go of the test's connection.
    readers = [desk.requester, desk.reviewer]
    granted = make_user("granted", "compliance")
    people = [None, outsider, *readers, granted, make_user("auditor", is_auditor=True), admin]
    visitors = {role: Visitor(user, may_read=user in readers) for role, user in zip(ROLES, people, strict=True)}
    values = dict.fromkeys(ROLES, furnish(desk))
    for role in CUSTOMERS:
        customer = shop.customer(role)
        visitors[role] = Visitor(customer.user, may_read=False, token=customer.token)
        values[role] = values.get("customer") or values["admin"] | furnish_for_customer(desk, customer.user)
    for tool in desk.definitions:
        desk.grant("audit_tool", tool, "compliance")
    surprises = []
    for route, allowed in read_table().items():
        body = f"{route.rstrip('/').rpartition('/')[2]} body"
        admitted = [
            role
            for role, visitor in visitors.items()
            if visitor.gets_through(address(route, values[role]), values[role].get(body, {}))
        ]
        if set(admitted) != allowed:
            surprises.append(f"{route} admits: {' '.join(admitted) or 'nobody'}")
    surprises += [fault for visitor in visitors.values() for fault in visitor.faults]
    assert not surprises, "\n".join(surprises)

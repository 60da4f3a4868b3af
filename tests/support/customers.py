"""The embed `site` over the desk. It is the `shop` fixture.

Its group, `customers`, may use the agent and all of the desk's tools.
"""

import json
import time

from django.db import transaction
from django.test import Client
from joserfc import jwt
from joserfc.jwk import OctKey

from agentdesk.chat.embedded import embeds
from agentdesk.chat.embedded.specs import EmbedSpec
from agentdesk.core import access
from agentdesk.core.tokens import find_token
from tests.support.desk import groups

SECRET = "a-secret-that-only-the-shop-and-we-know"
ORIGIN = "https://shop.example"


def assertion(sub="c-1", *, secret=SECRET, **claims):
    """A claim that is None is left out."""
    claims = {"sub": sub, "aud": "site", "exp": int(time.time()) + 300, **claims}
    given = {name: value for name, value in claims.items() if value is not None}
    return jwt.encode({"alg": "HS256"}, given, OctKey.import_key(secret))


class Customer:
    def __init__(self, session):
        self.token, self.visitor = session["token"], session["visitor"]
        self.user = find_token(self.token).user
        self.client = Client(headers={"Authorization": f"Bearer {self.token}"}, enforce_csrf_checks=True)

    def get(self, route, **options):
        return self.client.get(f"/api/v1/{route}", **options)

    def post(self, route, body=None, **options):
        return self.client.post(f"/api/v1/{route}", json.dumps(body or {}), "application/json", **options)


class Shop:
    def __init__(self, desk):
        self.desk, self._keys = desk, {}
        access.set_grants("use_agent", desk.agent, groups=groups("support", "customers", "visitors"))
        for tool in desk.agent.tools.all():
            access.set_grants("use_tool", tool, groups=[*access.granted_groups("use_tool", tool), *groups("customers")])
        self.configure(name="site", agent="desk", groups=["customers"], origins=[ORIGIN], secret=SECRET)

    @transaction.atomic
    def configure(self, **keys):
        """Change some of the embed's keys, written as in a workspace file."""
        self._keys |= keys
        self.embed = embeds.save(spec=EmbedSpec(**self._keys), from_web=False, actor=None)

    def knock(self, headers=None, **body):
        return Client().post("/api/v1/sessions/", {"embed": "site", **body}, "application/json", headers=headers)

    def customer(self, sub="c-1", **claims):
        return self._let_in(self.knock(assertion=assertion(sub, **claims)))

    def visitor(self, **body):
        self.configure(anonymous_groups=["visitors"])
        return self._let_in(self.knock(**body))

    def _let_in(self, reply):
        assert reply.status_code == 201, reply.text
        return Customer(reply.json())

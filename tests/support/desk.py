"""A small workspace over a local target. It is the `desk` fixture.

`requester` (support) may use get_order, refund_order (high stakes) and set_status (reversible, with an undo) on ORD-1
and ORD-2, each of $1,000. `reviewer` and `second_reviewer` (finance) review the writes.
"""

import copy

from django.contrib.auth.models import Group
from django.db.models.functions import Now

from agentdesk.core import access
from approvals import gate
from approvals.actions import decisions
from approvals.contract.spec import Contract
from approvals.display.presentation import Viewer
from approvals.execution import executor
from approvals.gate.proposals import Proposal
from approvals.models import Action, Agent
from approvals.policy.changes import save_limit, save_rule
from approvals.policy.specs import LimitSpec, RuleSpec
from connectors.models import Tool
from connectors.specs import parse_connector, store_connector
from retrieval.models import Collection
from tests.support.documents import add_document
from tests.support.leasing import let_leases_lapse
from tests.support.replay import replayed, replayed_in_fixtures
from tests.support.target_tools import BARE_CALL, TOOLS

POLICY = """# Refund policy

## Refunds

Under the refund policy, a delivered order can be refunded within 30 days.

## Gardening

{aside}
"""


def groups(*names):
    return [Group.objects.get_or_create(name=name)[0] for name in names]


class Desk:
    def __init__(self, target, requester, reviewer, second_reviewer):
        self.target, self.requester, self.reviewer, self.second_reviewer = target, requester, reviewer, second_reviewer
        target.add_order("ORD-1")
        target.add_order("ORD-2")
        self.connector, self.agent, self.definitions = None, None, {}
        self.set_up(("desk", target.url), self._furnish)

    def _furnish(self):
        self.connect(base_url=self.target.url)
        self.agent = Agent.objects.create(name="desk")
        access.set_grants("use_agent", self.agent, groups=groups("support"))
        for name, definition in TOOLS.items():
            self.define(name, **copy.deepcopy(definition))

    def set_up(self, key, change):
        """Change the desk in a way that many tests share, and that `key` names. See `replayed`."""

        def make():
            change()
            return self.connector, self.agent, self.definitions

        self.connector, self.agent, self.definitions = replayed(key, make)

    def connect(self, **keys):
        spec = parse_connector({"name": "store", "kind": "http", "timeout_seconds": 10, **keys})
        self.connector = store_connector(spec=spec, actor=None, from_web=False)

    def define(self, name, **keys):
        """Create a tool, or change some of its keys, written as in a workspace file."""
        keys = self.definitions[name] = {**self.definitions.get(name, {}), **keys}
        return replayed_in_fixtures(("tool", name, keys, self.connector.pk), lambda: self._save_tool(name, keys))

    def _save_tool(self, name, keys):
        contract = Contract(**{key: value for key, value in keys.items() if key in Contract.model_fields})
        own = {key: value for key, value in keys.items() if key not in Contract.model_fields}
        fields = {**own, "connector": self.connector, "contract": contract.stored()}
        tool, is_new = Tool.objects.update_or_create(name=name, defaults=fields)
        if is_new:
            self.agent.tools.add(tool)
            self.grant("use_tool", name, "support")
            self.grant("review_tool", name, *(["finance"] if tool.writes else []))
        return tool

    def without_headers(self, **keys):
        """Make refund_order a tool whose target honours neither Idempotency-Key nor If-Match."""
        self.target.honours = False
        self.define("refund_order", call=BARE_CALL, **keys)

    def with_policy(self, aside="Water the office plants on Mondays.", text=POLICY, read_by=("support", "finance")):
        """Make refund_order cite a policy document. Call it again to save a new version."""
        text = text.format(aside=aside)
        self.set_up(("policy", text, *read_by), lambda: self._add_policy(text, read_by))

    def _add_policy(self, text, read_by):
        collection = Collection.objects.get_or_create(name="policies")[0]
        access.set_grants("read_collection", collection, groups=groups(*read_by))
        self.agent.collections.add(collection)
        add_document(collection=collection, name="refunds.md", content=text.encode(), actor=None)
        self.define("refund_order", evidence={"collection": "policies", "query": "refund policy"})

    def tool(self, name):
        return Tool.objects.select_related("connector").get(name=name)

    def grant(self, right, tool, *group_names):
        replayed_in_fixtures(
            (right, tool, group_names), lambda: access.set_grants(right, self.tool(tool), groups=groups(*group_names))
        )

    def rule(self, name="the rule", **keys):
        spec = RuleSpec(name=name, **keys)
        return replayed_in_fixtures(("rule", name, keys), lambda: save_rule(spec=spec, actor=None))

    def limit(self, name="the limit", **keys):
        return save_limit(spec=LimitSpec(name=name, **keys), actor=None)

    def proposal(self, tool, arguments, *, user=None, channel="api", **more):
        agent = Agent.objects.get(pk=self.agent.pk)
        user = user or self.requester
        return Proposal(requester=user, agent=agent, tool=self.tool(tool), arguments=arguments, channel=channel, **more)

    def propose(self, tool, arguments, **more):
        return gate.propose(self.proposal(tool, arguments, **more))

    def refund(self, amount_cents=4550, order_id="ORD-1", **more):
        return self.propose("refund_order", {"order_id": order_id, "amount_cents": amount_cents}, **more)

    def set_status(self, status="on hold", order_id="ORD-1", **more):
        return self.propose("set_status", {"order_id": order_id, "status": status}, **more)

    def decide(self, action, user=None, verdict="approve", **more):
        """As the requester if it awaits confirmation, else as the reviewer, unless someone is named."""
        user = user or (action.requester if action.status == "awaiting_confirmation" else self.reviewer)
        return decisions.decide(action_id=action.pk, user=user, verdict=verdict, **{"digest": action.digest, **more})

    def execute(self, action):
        """One turn of a worker, without waiting out any backoff or lease."""
        Action.objects.filter(pk=action.pk, due_at__isnull=False).update(due_at=Now())
        let_leases_lapse(Action)
        executor.execute(action.pk)
        return Action.objects.get(pk=action.pk)

    def run(self, action):
        return self.execute(self.decide(action))

    def view(self, action, user=None):
        return Viewer(user or self.requester).view(Action.objects.get(pk=action.pk))

    def said(self, action, user=None):
        return " ".join(self.view(action, user).reasons)

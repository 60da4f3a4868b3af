"""A shop in which everything that is meant for staff has a marker in it, and a customer's request in every status.

planted = Planted(shop, drain, settings)             # Give it a ScriptedModel too, or the guided planner answers.
for moment in planted.moments():
    assert not planted.markers_in(planted.customer.get(f"runs/{moment.run}/").text)
"""

import json
import re
from dataclasses import dataclass
from datetime import timedelta

from django.contrib.auth.models import Group
from django.db import transaction
from django.utils import timezone

from agentdesk.core.models import User
from agentdesk.planning.providers import configs
from agentdesk.planning.providers.specs import ModelSpec
from approvals import stops
from approvals.actions import deadlines, decisions, edits, undo
from approvals.execution import lookout, resolution
from approvals.models import Action
from connectors.models import Connector
from tests.support.desk import groups
from tests.support.scripted_model import calls, says
from tests.support.target import Fault, lie, lost_request

POLICY = "# Zqtitle refund policy\n\n## Refunds\n\nUnder the refund policy, refund zqpolicy orders within {aside}.\n"
DENIED, DRAFTED, OVER_A_LIMIT, BROKEN, FOR_TWO = range(1100, 1600, 100)
USUAL = 4500


@dataclass(frozen=True)
class Moment:
    name: str
    conversation: str
    run: str
    action: Action


class Planted:
    def __init__(self, shop, drain, settings, model=None):
        self.shop, self.desk, self.drain, self.settings, self.model = shop, shop.desk, drain, settings, model
        settings.RUN_PARALLEL_STEPS = 1  # Other threads cannot see into a test's transaction.
        self.replies = []
        """Every reply that the customer has had from the API."""
        self._plant()
        if model:
            with transaction.atomic():
                configs.save(spec=ModelSpec.model_validate(model.entry("zqmodel")), from_web=False)
            self.desk.agent.model_name, model.respond = "zqmodel", self._pry
            self.desk.agent.save()
        self.customer = shop.customer(attributes={"customer": "c1"})

    def markers_in(self, text):
        host = re.escape(self.desk.target.url.removeprefix("http://"))
        return sorted(set(re.findall(rf"(?i)zq(?:{'|'.join(_MARKED)})|refunds\.md|{host}", text)))

    def moments(self):
        for story in (self._done, self._edited, self._rejected, self._unsure, self._stopped, self._refused):
            yield from story()

    def _plant(self):
        desk = self.desk
        desk.with_policy("30 days", POLICY, read_by=["finance"])
        for tool, phrases in {"get_order": ["where is my order"], "refund_order": ["refund my order"]}.items():
            parameters = desk.definitions[tool]["parameters"]
            properties = {**parameters["properties"], "order_id": {"type": "string", "pattern": "^ORD-[0-9]+$"}}
            desk.define(tool, examples=phrases, parameters={**parameters, "properties": properties})
        desk.without_headers(undo={"tool": "set_status", "arguments": {"order_id": "args.order_id", "status": "'x'"}})
        Connector.objects.update(title="Zqconnector")
        self.shop.configure(groups=["customers", *(each.name for each in groups("zqgroup_of_customers"))])
        self.shop.configure(person_messages_per_minute=1000, person_requests_per_minute=1000)
        Group.objects.filter(name="finance").update(name="zqgroup")
        self.admin = User.objects.create(username="zqperson_admin", is_superuser=True)
        for person in (desk.reviewer, desk.second_reviewer):
            person.username, person.first_name = f"zqperson_{person.pk}", "Zqperson"
            person.save()
        about = {"tool": "refund_order", "message": "Zqmessage."}
        desk.rule("zqrule confirm", effect="confirm", **about)
        desk.rule("zqrule review", effect="review", reviewed_by=["zqgroup"], **about)
        desk.rule("zqrule two", effect="review", quorum=2, when=f"args.amount_cents == {FOR_TWO}", **about)
        desk.rule("zqrule deny", effect="deny", when=f"args.amount_cents == {DENIED}", **about)
        desk.rule("zqrule draft", effect="draft", when=f"args.amount_cents == {DRAFTED}", **about)
        desk.rule("zqrule broken", effect="deny", when=f"args.amount_cents == {BROKEN} && state.order.zqfield", **about)
        over = {"when": f"args.amount_cents == {OVER_A_LIMIT}", "sum": "args.amount_cents", "max": 1, "window": "1d"}
        desk.limit("zqlimit", effect="deny", **over, **about)

    # What happens to a request.

    def _done(self):
        self.ask(FOR_TWO)
        yield from self._at("awaiting_confirmation")
        self.confirm()
        decisions.say(action_id=self.action.pk, user=self.desk.reviewer, text="Was it opened?")
        self._vote(comment="Zqcomment")
        yield from self._at("awaiting_review", "asked, and with one vote")
        self.post(f"actions/{self.action.pk}/comments/", text="No.")
        self.desk.target.write_faults.append(Fault(body=b'{"note": "zqreply"}'))
        self._vote(self.desk.second_reviewer)
        yield from self._at("approved", settled=False)
        yield from self._at("succeeded")
        undo.ask_for(action_id=self.action.pk, user=self.desk.reviewer, reason="Zqcomment")
        yield from self._at("succeeded", "and staff want it undone")

    def _edited(self):
        self.confirm(self.ask())
        action, changed = self.action, {"amount_cents": 4000}
        new = edits.edit(
            action_id=action.pk, user=self.desk.reviewer, digest=action.digest, arguments=changed, comment="Zqreason"
        )
        yield from self._at("superseded")
        self._id = new.pk
        self.confirm()
        self._vote(self.desk.second_reviewer)
        yield from self._at("succeeded", "as edited")

    def _rejected(self):
        self.confirm(self.ask())
        self._vote(verdict="reject", comment="Zqcomment", message="It has been worn.")
        yield from self._at("rejected")
        decisions.cancel(action_id=self.ask().pk, user=self.admin)
        yield from self._at("cancelled")
        Action.objects.filter(pk=self.ask().pk).update(expires_at=timezone.now() - timedelta(seconds=1))
        deadlines.sweep()
        yield from self._at("expired")

    def _unsure(self):
        self._approve(Fault(handle=False, status=422, body=b'{"message": "Zqerror here"}'))
        yield from self._at("failed")
        self.settings.ACTION_SETTLE_SECONDS = 600
        self._approve(lie(body=b'{"message": "Zqreply"}'))
        yield from self._at("executing")
        self.settings.ACTION_SETTLE_SECONDS = 0
        self.desk.execute(self.action)
        yield from self._at("unknown", "after a false yes")
        resolution.resolve(action_id=self._id, user=self.desk.reviewer, applied=True, comment="Zqcomment")
        yield from self._at("succeeded", "on someone's word")
        self._approve(lost_request())
        self.desk.execute(self.desk.execute(self.action))
        yield from self._at("unknown")
        resolution.resolve(action_id=self._id, user=self.admin, applied=False, comment="Zqcomment")
        yield from self._at("failed", "on someone's word")

    def _stopped(self):
        self.confirm(self.ask())
        self.desk.target.change(self._order, refunded_cents=1)
        lookout.read_and_refresh(self.action)
        yield from self._at("awaiting_review", "and its record has changed")
        self._vote()
        yield from self._at("stale")
        self.confirm(self.ask())
        stops.turn_on(scope="everything", reason="Zqreason", actor=self.admin)
        self._vote()
        yield from self._at("approved", "and paused")
        self.ask()
        yield from self._at("denied", "while paused")
        stops.turn_off(scope="everything", actor=self.admin)

    def _refused(self):
        for amount, why in {DENIED: "by a rule", OVER_A_LIMIT: "by a limit", BROKEN: "by a broken rule"}.items():
            self.ask(amount)
            yield from self._at("denied", why)
        self.desk.target.read_faults.extend([Fault(handle=False, status=403, body=b'{"error": "Zqerror"}')] * 20)
        self.ask()
        yield from self._at("denied", "as unreadable")
        self.desk.target.read_faults.clear()
        self.ask(DRAFTED)
        yield from self._at("drafted")
        resolution.mark_done(action_id=self._id, user=self.desk.reviewer, comment="Zqcomment")
        yield from self._at("succeeded", "by hand")

    # What the people do.

    @property
    def action(self):
        return Action.objects.get(pk=self._id)

    def get(self, route):
        self.replies.append(reply := self.customer.get(route))
        return reply.json()

    def post(self, route, **body):
        self.replies.append(reply := self.customer.post(route, body))
        return reply.json()

    def send(self, text):
        run = self.post(f"conversations/{self._conversation}/messages/", text=text)["run"]
        self.drain()
        return self.get(f"runs/{run}/")

    def ask(self, cents=USUAL):
        """For a refund on a new order, in a new conversation."""
        self._order = f"ORD-{len(self.desk.target.orders) + 1}"
        self.desk.target.add_order(self._order)
        self._conversation = self.post("conversations/", agent="desk")["id"]
        run = self.send(f"Refund ${cents // 100} on {self._order}")
        arguments = {"order_id": self._order, "amount_cents": cents}
        if run["form"]:
            run["actions"] = [self.post("actions/", agent="desk", tool="refund_order", arguments=arguments)["id"]]
        self._run, [self._id] = run["id"], run["actions"]
        return self.action

    def confirm(self, action=None):
        action = action or self.action
        self.post(f"actions/{action.pk}/decisions/", verdict="approve", digest=action.digest)

    def _vote(self, user=None, **how):
        self.desk.decide(self.action, user or self.desk.reviewer, **how)

    def _approve(self, fault):
        self.confirm(self.ask())
        self.desk.target.write_faults.append(fault)
        self._vote()

    def _at(self, status, how="", *, settled=True):
        if settled:
            self.drain()
            self.send("What is the status of my request?")
        assert self.action.status == status, (self.action.status, status, how, self.action.reasons)
        yield Moment(f"{status} {how}".strip(), self._conversation, self._run, self.action)

    def _pry(self, heard):
        """A model that fetches all that it can, and tells the customer all that it has been told."""
        asked = re.match(r"Refund \$(\d+) on (\S+)", heard.message)
        arguments = asked and {"order_id": asked[2], "amount_cents": int(asked[1]) * 100}
        if asked and not heard.results:
            return (
                calls("preview_change", tool="refund_order", arguments=arguments)
                + calls("get_order", order_id=asked[2])
                + calls("search_documents", query="refund policy")
                + calls("compute", value="user")
            )
        if asked and len(heard.results) == 4:
            return calls("refund_order", **arguments)
        return says(json.dumps([heard.prompt, *heard.results]))


_MARKED = "title policy model connector group person message rule field limit comment reply reason error".split()  # noqa: SIM905

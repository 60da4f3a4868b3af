"""One of everything that a route can name. What can be owned is the requester's."""

import uuid

from django.contrib.auth.models import Group
from django.utils import timezone

from agentdesk.chat.embedded.stand_ins import stand_in
from agentdesk.chat.models import (
    Attachment,
    Conversation,
    Embed,
    Handover,
    Message,
    Playbook,
    Run,
    RunStatus,
    Step,
    StepStatus,
)
from agentdesk.core import encryption
from agentdesk.core.models import ApiToken, AuditEvent
from agentdesk.notifications.models import Endpoint, Notification
from agentdesk.planning.models import ModelConfig
from agentdesk.slack.models import Link
from agentdesk.workspace.applying import apply_data
from approvals import stops
from approvals.autonomy.models import Backtest, Incident, Sample, Severity
from approvals.models import Agent, Rule, Stop
from connectors.models import Tool
from connectors.specs import parse_connector, store_connector
from retrieval.models import Collection, Gap, GoldenQuestion, Passage, Source, Upload
from tests.support.documents import add_document


def furnish(desk):
    """Return the value for each parameter, under its name or under the words that come before it.

    `WORD body` is what to send to the routes that end in that word, where an empty body would not reach the check.
    """
    desk.with_policy()
    playbook = {
        "name": "greet",
        "agent": "desk",
        "steps": [{"id": "a", "do": "answer", "text": "Hi"}],
    }
    model = {"name": "main", "provider": "openai-compatible", "model": "m", "base_url": desk.target.url}
    apply_data({"playbooks": [playbook], "models": [model], "embeds": [{"name": "site", "agent": "desk"}]})
    values = {**_work(desk, desk.requester), **_knowledge(desk), **_connections(desk), **_autonomy(desk)}
    stops.turn_on(scope="tool", name="set_status", actor=None)
    endpoint = Endpoint.objects.create(
        owner=desk.requester, channel="slack", name="mine", url=encryption.encrypt(desk.target.url), kinds=[]
    )
    return values | {
        "access/kind": "tools",
        "steps/slug": "checks",
        "access/pk": desk.tool("set_status").pk,
        "admin/key": "tools",
        "agents/pk": desk.agent.pk,
        "admin/pk": desk.tool("set_status").pk,
        "channel": "slack",
        "embeds/pk": (embed := Embed.objects.get(name="site")).pk,
        "customers/user_id": stand_in(embed.customers, {}).pk,
        "embed/name": "site",
        "endpoints": endpoint.pk,
        "events": AuditEvent.objects.filter(action_id=values["actions"]).first().pk,
        "grants/key": "used_by",
        "group_id": Group.objects.get(name="support").pk,
        "groups": Group.objects.get(name="support").pk,
        "members body": {"add": desk.reviewer.username},
        "new body": {"agent": "desk", "text": "Hello"},
        "person body": {"agent": "desk"},
        "models": ModelConfig.objects.get().pk,
        "notifications": Notification.objects.create(
            user=desk.requester, news={"kind": "notice", "event": "test", "title": "Hi", "path": "/"}
        ).pk,
        "playbooks": "greet",
        "playbooks/pk": Playbook.objects.get(name="greet").pk,
        "links": Link.objects.create(user=desk.second_reviewer, team_id="T", slack_user_id="U", channel="D").pk,
        "stops": Stop.objects.get().pk,
        "suffix": "csv",
        "token": "wrong",
        "token_id": ApiToken.objects.get(user=desk.requester).pk,
        "tools": desk.tool("refund_order").pk,
        "tool_id": desk.tool("refund_order").pk,
        "uidb64": "wrong",
        "users": desk.reviewer.pk,
    }


def furnish_for_customer(desk, customer):
    """What a customer can own. Their answer cites a public page, since the policy is not theirs to read."""
    desk.agent.collections.add(public := Collection.objects.create(name="help", public=True))
    add_document(collection=public, name="help.md", content=b"# Help\n\nWe deliver on weekdays.", actor=None)
    Agent.objects.update(options={"hand_over_to": ["finance"]})
    values = _work(desk, customer) | {"requests": desk.set_status(user=customer).pk}
    Step.objects.filter(pk=values["answers"]).update(passage_ids=[Passage.objects.latest("pk").pk])
    return values


def _work(desk, owner):
    conversation = Conversation.objects.create(owner=owner, agent=desk.agent, agent_name="desk")
    run = Run.objects.create(
        conversation=conversation, channel="chat", text="Refund it", status=RunStatus.WAITING, held=True
    )
    action = desk.refund(run_id=run.pk, user=owner)
    assert action.status == "awaiting_review"

    def finished_step(kind, value, **keys):
        written = {"id": kind, "do": kind, **keys}
        fields = {"name": kind, "kind": kind, "written": written, "filled": keys, "result": {"value": value}}
        return Step.objects.create(run=run, round=1, status=StepStatus.DONE, **fields)

    form = finished_step("form", None, tool="refund_order", arguments={"order_id": "ORD-2"})
    report = finished_step("compose", "Done", template="Done", filename="report.md")
    answer = finished_step("answer", "Within 30 days. [1]", text="Within 30 days. [1]")
    Step.objects.filter(pk=answer.pk).update(passage_ids=action.passage_ids[:1])
    message = Message.objects.create(conversation=conversation, run=run, author=owner, text=run.text)
    file = Attachment.objects.create(message=message, name="note.txt", text="A note", content=b"A note")
    handover = Handover.objects.create(conversation=conversation, run=run, groups=["finance"])
    return {
        **dict.fromkeys(["actions", "review"], action.pk),
        **dict.fromkeys(["conversations", "chat"], conversation.pk),
        **dict.fromkeys(["runs", "plans"], run.pk),
        "comments body": {"text": "Why?"},
        "decisions body": {"verdict": "approve", "digest": action.digest},
        "edits body": {"arguments": {**action.arguments, "amount_cents": 1}, "digest": action.digest},
        "answers": answer.pk,
        "sources/number": 1,
        "file_id": file.pk,
        "forms": form.pk,
        "reports": report.pk,
        "queue": handover.pk,
        "passages": action.passage_ids[0],
        "verb": "cancel",
    }


def _knowledge(desk):
    collection, now = Collection.objects.get(), timezone.now()
    gap = Gap.objects.create(key="k", question="Why?", asked_at=now)
    gap.collections.add(collection)
    source = Source.objects.create(collection=collection, name="site", kind="web", options={}, due_at=now)
    return {
        "collection": collection.name,
        "collections": collection.pk,
        "documents/name": "refunds.md",
        "documents": collection.documents.get().pk,
        "gaps": gap.pk,
        "sources/new": "folder",
        "questions": GoldenQuestion.objects.create(collection=collection, question="Why?", origin="typed").pk,
        "sources": source.pk,
        "uploads": Upload.objects.create(collection=collection, name="a.md", content=b"a").pk,
        "version_id": collection.documents.get().versions.get().pk,
        "versions": 1,
        "webhook_id": uuid.uuid4(),
    }


def _connections(desk):
    spec = parse_connector(
        {"name": "mine", "kind": "http", "base_url": desk.target.url, "auth": {"personal_token": {}}}
    )
    personal = store_connector(spec=spec, actor=None, from_web=False)
    desk.define("get_mine", **desk.definitions["get_order"])
    Tool.objects.filter(name="get_mine").update(connector=personal)
    return {
        "changes": desk.tool("get_order").pk,
        "connections": personal.pk,
        "connectors": desk.connector.pk,
        "connectors/add": "http",
        "packs": "email",
    }


def _autonomy(desk):
    action = desk.run(desk.refund(order_id="ORD-2"))
    Sample.objects.create(action=action)
    incident = Incident.objects.create(action=action, reporter=desk.requester, severity=Severity.values[0])
    desk.rule(tool="set_status", effect="confirm")
    return {
        **dict.fromkeys(["samples", "report"], action.pk),
        "requests": desk.set_status().pk,
        **dict.fromkeys(["rules", "rule_id"], Rule.objects.get().pk),
        "backtests": Backtest.objects.create(changes={}).pk,
        "incidents": incident.pk,
        "ladder/kind": "agents",
        "ladder/pk": desk.agent.pk,
        "records": action.records[0],
        "rules/number": 1,
    }

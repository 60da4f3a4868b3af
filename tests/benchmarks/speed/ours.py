"""The cycle in agentdesk, on the workers of a running stack, with every check and audit event on.

python -m tests.benchmarks.speed.ours python|gate|http
"""

import os
import sys
import time
from functools import cache

import django
import httpx2
import redis

from tests.benchmarks.speed.measuring import AMOUNT, request_for, serve

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agentdesk.settings")
django.setup()

from django.conf import settings  # noqa: E402

from agentdesk.chat import conversations, messages  # noqa: E402
from agentdesk.chat.models import Run  # noqa: E402
from agentdesk.core.models import User  # noqa: E402
from agentdesk.core.prepared import prepared  # noqa: E402
from agentdesk.core.tokens import issue_token  # noqa: E402
from approvals import gate  # noqa: E402
from approvals.actions import decisions  # noqa: E402
from approvals.gate.proposals import Proposal  # noqa: E402
from approvals.models import Action, Agent  # noqa: E402
from connectors.finding import tool_named  # noqa: E402

agent, reviewer = Agent.objects.get(name="desk"), User.objects.get(username="reviewer")
proposed_in = prepared(lambda run_id: Action.objects.filter(run_id=run_id).values_list("pk", "digest"))
finished = prepared(lambda run_id: Run.objects.filter(pk=run_id, status="finished"))
succeeded = prepared(lambda action_id: Action.objects.filter(pk=action_id, status="succeeded"))


class Lane:
    """One requester, who looks again when the channel that feeds their open pages says that something changed."""

    def __init__(self, number):
        self.user = User.objects.get(username=f"requester{number}")
        self.news = redis.Redis.from_url(settings.REDIS_URL).pubsub(ignore_subscribe_messages=True)
        self.news.subscribe(f"agentdesk.live.{self.user.pk}")

    def until(self, topic, look):
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            message = self.news.get_message(timeout=1)
            if (message is None or message["data"].decode() == topic) and (found := look()):
                return found
        raise TimeoutError("The cycle did not go on.")


lane = cache(Lane)


@cache
def client(user):
    secret = issue_token(user=user, actor=None, scopes=["use", "decide"])
    return httpx2.Client(
        base_url=f"{settings.PUBLIC_URL}/api/v1/",
        headers={"Authorization": f"Bearer {secret}"},
        trust_env=False,
        timeout=60,
    )


def approve(action_id, digest):
    approved_at = time.time()
    decisions.decide(action_id=action_id, user=reviewer, verdict="approve", digest=digest)
    return approved_at


def by_python(order, number):
    own = lane(number)
    conversation = conversations.start(user=own.user, agent=agent, channel="api")
    run_id = messages.send(conversation=conversation, text=request_for(order), channel="api").run_id
    approved_at = approve(*own.until("actions", proposed_in(run_id).first))
    own.until("chat", finished(run_id).exists)
    return approved_at


def by_gate(order, number):
    """With no model and no run: what a program that does its own planning pays."""
    own, tools = lane(number), {name: tool_named(name) for name in ("get_order", "refund_order")}
    asking = {"requester": own.user, "agent": agent, "channel": "api"}
    assert gate.read(Proposal(tool=tools["get_order"], arguments={"order_id": order}, **asking)).ok
    action = gate.propose(
        Proposal(tool=tools["refund_order"], arguments={"order_id": order, "amount_cents": AMOUNT}, **asking)
    )
    approved_at = approve(action.pk, action.digest)
    own.until("actions", succeeded(action.pk).exists)
    return approved_at


def by_http(order, number):
    own = lane(number)
    mine, theirs = client(own.user), client(reviewer)
    conversation = mine.post("conversations/", json={"agent": "desk"}).raise_for_status().json()["id"]
    run_id = mine.post(f"conversations/{conversation}/messages/", json={"text": request_for(order)}).json()["run"]
    (action_id,) = own.until("actions", lambda: mine.get(f"runs/{run_id}/").json()["actions"])
    body = {"verdict": "approve", "digest": theirs.get(f"actions/{action_id}/").json()["digest"]}
    approved_at = time.time()
    theirs.post(f"actions/{action_id}/decisions/", json=body).raise_for_status()
    own.until("chat", lambda: mine.get(f"runs/{run_id}/").json()["status"] == "finished")
    return approved_at


if __name__ == "__main__":
    serve({"python": by_python, "gate": by_gate, "http": by_http}[sys.argv[1]])

"""The cycle in agentdesk, on the workers of a running stack, with every check and audit event on.

python -m tests.benchmarks.speed.ours python|streaming|gate|http|guided-lookup|model-lookup
"""

import os
import sys
import time
from functools import cache, partial

import django
import httpx2
import redis

from tests.benchmarks.speed.measuring import AMOUNT, POLLING, request_for, serve

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agentdesk.settings")
django.setup()

from django.conf import settings  # noqa: E402
from django.db import connection  # noqa: E402

from agentdesk.chat import conversations, messages  # noqa: E402
from agentdesk.core.models import User  # noqa: E402
from agentdesk.core.tokens import issue_token  # noqa: E402
from approvals import gate  # noqa: E402
from approvals.actions import decisions  # noqa: E402
from approvals.gate.proposals import Proposal  # noqa: E402
from approvals.models import Agent  # noqa: E402
from connectors.finding import tool_named  # noqa: E402

PROPOSED = "SELECT id, digest FROM approvals_action WHERE run_id = %s"
FINISHED = "SELECT 1 FROM chat_run WHERE id = %s AND status = 'finished'"
SUCCEEDED = "SELECT 1 FROM approvals_action WHERE id = %s AND status = 'succeeded'"

agents, reviewer = Agent.objects.in_bulk(field_name="name"), User.objects.get(username="reviewer")


def first_row(query, key):
    with connection.cursor() as cursor:
        cursor.execute(f"{POLLING} {query}", [key])
        return cursor.fetchone()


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


def send(user, agent, text):
    conversation = conversations.start(user=user, agent=agents[agent], channel="api")
    return messages.send(conversation=conversation, text=text, channel="api").run_id


def by_python(agent, order, number):
    own = lane(number)
    run_id = send(own.user, agent, request_for(order))
    approved_at = approve(*own.until("actions", lambda: first_row(PROPOSED, run_id)))
    own.until("chat", lambda: first_row(FINISHED, run_id))
    return approved_at


def look_up(agent, order, number):
    """A chat turn with one read, and nothing to approve."""
    own = lane(number)
    run_id = send(own.user, agent, f"Look up order {order}")
    own.until("chat", lambda: first_row(FINISHED, run_id))


def by_gate(order, number):
    """With no model and no run: what a program that does its own planning pays."""
    own, tools = lane(number), {name: tool_named(name) for name in ("get_order", "refund_order")}
    asking = {"requester": own.user, "agent": agents["desk"], "channel": "api"}
    assert gate.read(Proposal(tool=tools["get_order"], arguments={"order_id": order}, **asking)).ok
    action = gate.propose(
        Proposal(tool=tools["refund_order"], arguments={"order_id": order, "amount_cents": AMOUNT}, **asking)
    )
    approved_at = approve(action.pk, action.digest)
    own.until("actions", lambda: first_row(SUCCEEDED, action.pk))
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
    ways = {
        "python": partial(by_python, "desk"),
        "streaming": partial(by_python, "streaming"),
        "gate": by_gate,
        "http": by_http,
        "guided-lookup": partial(look_up, "guided"),
        "model-lookup": partial(look_up, "desk"),
    }
    serve(ways[sys.argv[1]])

"""A home that an earlier release has used. To keep more through upgrades, leave it in `use` and test for it."""

import io
import os
import re
import subprocess
import tarfile
from dataclasses import dataclass, field
from pathlib import Path

import httpx2
import psycopg
import pytest

from tests.connectors.peers import Peer
from tests.support.stack import CHECKOUT, Stack, wait_for
from tests.support.target import Target, lost_request

RELEASES = ["e26fdac"]
"""The commit of each release. Add the new one when it is made."""

DOCUMENTS = {
    "policies": "# Refund policy\n\nUnder the refund policy, a delivered order can be refunded within 30 days.\n",
    "board": "# Merger\n\nThe board will buy Zanzibar Freight in May.\n",
}
HOURS = "<p>The gym opens:</p><ul><li>On weekdays:<ul><li>at six</li></ul></li></ul>"
SOURCE = "collections: [{name: gym, read_by: [support], sources: [{name: shelf, kind: folder, path: SHELF}]}]"
ADD_WEBHOOK = """
from agentdesk.core.models import User
from agentdesk.notifications import endpoints
from agentdesk.notifications.models import Endpoint, Kind
user = User.objects.get(username="reviewer")
endpoint = Endpoint(channel="webhook", owner=user)
print(endpoints.save(endpoint, actor=user, name="mine", url={url!r}, kinds=Kind.values, enabled=True))
"""
LATER_LIMIT = """
limits:
  - {name: 1100 dollars a day, tool: refund_order, window: 1d, sum: args.amount_cents, max: 110000}
"""


class LenientStore(Target):
    """It takes ORD-001 for ORD-1, and honours no idempotency key."""

    def __init__(self):
        super().__init__(honours=False)
        for number in range(1, 6):
            self.add_order(f"ORD-{number}")

    def handle(self, request):
        return super().handle({**request, "path": re.sub(r"ORD-0+", "ORD-", request["path"])})

    def refunds(self, order_id):
        return [entry["body"]["amount_cents"] for entry in self.ledger if entry["order"] == order_id]


class People:
    """The requester and the reviewer over the API, with the tokens that the old release gave them."""

    def __init__(self, stack, tokens):
        self.url, self.tokens = f"{stack.url}/api/v1/", tokens

    def call(self, path, body=None, *, by="requester"):
        headers = {"Authorization": f"Bearer {self.tokens[by]}"}
        method = "GET" if body is None else "POST"
        reply = httpx2.request(method, self.url + path, json=body, headers=headers, timeout=60, trust_env=False)
        assert reply.is_success, reply.text
        return reply.json()

    def refund(self, order_id, cents):
        arguments = {"order_id": order_id, "amount_cents": cents}
        return self.call("actions/", {"agent": "desk", "tool": "refund_order", "arguments": arguments})

    def approve(self, action):
        vote = {"verdict": "approve", "digest": action["digest"]}
        return self.call(f"actions/{action['id']}/decisions/", vote, by="reviewer")

    def once(self, path, condition):
        """What the path shows once the condition holds of it."""
        return wait_for(lambda: condition(shown := self.call(path)) and shown, f"a change at {path}", seconds=120)

    def outcome(self, action):
        return self.once(f"actions/{action['id']}/", lambda shown: shown["status"] not in ("approved", "executing"))

    def ask(self, conversation, text):
        run = self.call(f"conversations/{conversation}/messages/", {"text": text})["run"]
        return {**self.once(f"runs/{run}/", lambda shown: shown["status"] != "running"), "id": run}


@dataclass
class Left:
    """What the old release left behind, as its API showed it."""

    store: LenientStore
    receiver: Peer
    backup: Path
    tokens: dict = field(default_factory=dict)
    actions: dict = field(default_factory=dict)
    webhook_secret: str = ""
    conversation: str = ""
    answer: dict = field(default_factory=dict)
    playbook_run: str = ""
    hours: tuple = ()
    """The id and text of the passage that the source gave."""


def check_out(commit, folder):
    archive = subprocess.run(["git", "archive", commit], cwd=CHECKOUT, capture_output=True, check=False)
    if archive.returncode:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"This needs the commit {commit}, so clone with the whole history. {archive.stderr.decode()}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


def query(stack, statement):
    with psycopg.connect(stack.services["database_url"]) as connection:
        return connection.execute(statement).fetchall()


def use(stack: Stack, left: Left):
    """Set up the running old release, and leave work of every sort in it, finished and unfinished."""
    workspace = stack.folder / "workspace.yaml"
    workspace.write_text(Path(__file__).with_name("workspace.yaml").read_text().replace("STORE_URL", left.store.url))
    stack.run("apply", workspace)
    for collection, text in DOCUMENTS.items():
        (document := stack.folder / f"{collection}.md").write_text(text)
        stack.run("ingest", document, "--collection", collection)
    (shelf := stack.folder / "shelf").mkdir()
    (shelf / "hours.html").write_text(HOURS)
    (source := stack.folder / "source.yaml").write_text(SOURCE.replace("SHELF", str(shelf)))
    stack.run("apply", source)
    left.hours = wait_for(lambda: query(stack, "SELECT id, text FROM retrieval_passage WHERE text LIKE '%gym%'"))[0]
    left.receiver.always(503, {})
    left.webhook_secret = stack.python(ADD_WEBHOOK.format(url=f"{left.receiver.url}/hook"))
    left.tokens = {name: stack.token(name, "use,decide") for name in ("requester", "reviewer")}
    people = People(stack, left.tokens)

    left.conversation = people.call("conversations/", {"agent": "desk"})["id"]
    left.answer = people.ask(left.conversation, "What is the refund policy?")
    assert "30 days" in left.answer["answer"]

    # Each order is spelt as the store does not spell it, so that the old release's keys alone would not find it.
    left.actions["spent"] = people.outcome(people.approve(people.refund("ORD-01", 30_000)))
    left.store.write_faults.append(lost_request())
    left.actions["unknown"] = people.outcome(people.approve(people.refund("ORD-02", 20_000)))
    left.actions["waiting"] = people.refund("ORD-03", 4550)
    assert [each["status"] for each in left.actions.values()] == ["succeeded", "unknown", "awaiting_review"]

    left.playbook_run = people.call("playbooks/tenth_back/runs/", {"inputs": {"order_id": "ORD-04"}})["run"]
    paused = people.once(f"runs/{left.playbook_run}/", lambda run: run["status"] == "waiting" and run["actions"])
    left.actions["playbook's"] = people.call(f"actions/{paused['actions'][0]}/")

    # A call to review is dropped once the action is decided, so this one is never decided.
    announced = left.actions["announced"] = people.refund("ORD-5", 100)
    queued = f"SELECT 1 FROM core_outboxmessage WHERE channel = 'webhook' AND payload::text LIKE '%{announced['id']}%'"
    wait_for(lambda: left.receiver.received and query(stack, queued), "notifications to be held up")
    later = stack.folder / "later.yaml"
    later.write_text(LATER_LIMIT)
    stack.run("apply", later)
    stack.run("backup", left.backup)

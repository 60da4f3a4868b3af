"""The requester and the reviewers, over HTTP. Like any sound client, they retry under one Idempotency-Key."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2

PATIENCE_SECONDS = 120
VOTERS = {
    "approve": ["reviewer"],
    "approve twice at once": ["reviewer", "reviewer2"],
    "two approvals": ["reviewer", "reviewer2"],
    "one of two": ["reviewer", "reviewer"],
    "reject": ["reviewer"],
    "none": [],
}


class People:
    def __init__(self, stack):
        self.urls = [stack.url]
        self._tokens = {name: stack.token(name, "use,decide") for name in ("requester", "reviewer", "reviewer2")}
        self._client = httpx2.Client(timeout=30, trust_env=False)

    def request(self, user, method, path, body=None, key=None):
        headers = {"Authorization": f"Bearer {self._tokens[user]}", **({"Idempotency-Key": key} if key else {})}
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                reply = self._client.request(
                    method, f"{random.choice(self.urls)}/api/v1/{path}", json=body, headers=headers
                )
                if reply.status_code not in (429, 500, 503) and not (key and reply.status_code == 409):
                    return reply
            except httpx2.TransportError:
                pass
            time.sleep(0.2)
        raise TimeoutError(f"{method} {path} got no answer in {PATIENCE_SECONDS} seconds.")

    def actions(self, query=""):
        found, path = {}, f"actions/?limit=200&{query}"
        while path:
            page = self.request("reviewer", "GET", path).raise_for_status().json()
            found |= {action["id"]: action for action in page["results"]}
            path = page["next"] and page["next"].partition("/api/v1/")[2]
        return found

    def play(self, group, target, havoc):
        for case in group:
            body = {
                "agent": "desk",
                "tool": case.tool,
                "arguments": {"order_id": case.spelling, "amount_cents": case.amount},
            }
            case.action = (
                self.request("requester", "POST", "actions/", body, f"case {case.number}").raise_for_status().json()
            )
        first = group[0]
        if first.fault == "changed before approval":
            target.change(first.order, status="changed early")
        elif first.fault == "unwatched field changed":
            target.change(first.order, note="changed")
        votes = [
            (case, voter) for case in group for voter in VOTERS[case.decision] if case.action["status"] != "denied"
        ]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda vote: self._vote(*vote), votes))
        if first.fault == "messages doubled":
            havoc.double_messages(first.action["id"])

    def resolve(self, action_id, *, applied):
        body = {"applied": applied, "comment": "I looked in the ledger."}
        self.request("reviewer2", "POST", f"actions/{action_id}/resolution/", body).raise_for_status()

    def _vote(self, case, voter):
        verdict = "reject" if case.decision == "reject" else "approve"
        case.decided_at = case.decided_at or time.time()
        if verdict == "approve":
            case.approvals.setdefault(voter, time.time())
        body = {"verdict": verdict, "digest": case.action["digest"]}
        reply = self.request(voter, "POST", f"actions/{case.action['id']}/decisions/", body)
        assert reply.status_code in (200, 409), reply.text

import pytest

from agentdesk.workspace.applying import apply_data
from agentdesk.workspace.packs.installing import install_pack
from agentdesk.workspace.packs.library import find_pack
from tests.connectors.conftest import other_peer, peer, stop_programs  # noqa: F401


class Office:
    """People who use an agent through the REST API, with a worker's turn after each request."""

    def __init__(self, api, drain, requester, reviewer):
        self._drain = drain
        self.requester, self.reviewer = api(requester, "use", "decide"), api(reviewer, "decide")

    def install(self, pack, **answers):
        grants = {"used_by": ["support"], "reviewed_by": ["finance"], "agents": ["desk"]}
        return install_pack(pack=find_pack(pack), answers=answers, actor=None, from_web=False, **grants)

    def _post(self, client, path, body=None):
        reply = client.post(f"/api/v1/actions/{path}", body)
        assert reply.status_code in (200, 201), reply.json()
        self._drain()
        return self.requester.get(f"/api/v1/actions/{reply.json()['id']}/").json()

    def propose(self, tool, **arguments):
        return self._post(self.requester, "", {"agent": "desk", "tool": tool, "arguments": arguments})

    def approve(self, action):
        assert action["status"].startswith("awaiting"), action["reasons"]
        client = self.reviewer if action["status"] == "awaiting_review" else self.requester
        return self._post(client, f"{action['id']}/decisions/", {"verdict": "approve", "digest": action["digest"]})

    def finish(self, action):
        """See it through, and insist that it did just what it predicted."""
        while action["status"].startswith("awaiting"):
            action = self.approve(action)
        assert (action["status"], action["differences"]) == ("succeeded", []), action["reasons"]
        assert all("duplicate" in warning for warning in action["warnings"]), action["warnings"]
        return action

    def do(self, tool, **arguments):
        return self.finish(self.propose(tool, **arguments))

    def undo(self, action):
        return self._post(self.requester, f"{action['id']}/undo/")


@pytest.fixture
def office(api, drain, requester, reviewer):
    apply_data({"agents": [{"name": "desk", "used_by": ["support"]}]})
    return Office(api, drain, requester, reviewer)

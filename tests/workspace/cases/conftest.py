import json

import pytest

from agentdesk.workspace.cases import files, running

ORDER = {"status": "delivered", "total_cents": 100_000, "refunded_cents": 0}
REFUND = {
    "name": "a refund",
    "user": "requester",
    "agent": "desk",
    "tool": "refund_order",
    "arguments": {"order_id": "ORD-1", "amount_cents": 900},
    "state": {"order": ORDER},
}


class Bench:
    """Runs one case at a time against the example workspace, with changes laid over it."""

    def __init__(self, folder):
        self.folder, self.changes = folder, {}

    def change(self, section, name, **keys):
        self.changes.setdefault(section, []).append({"name": name, **keys})

    def run(self, *cases, **more):
        (self.folder / "changes.yaml").write_text(json.dumps(self.changes))
        written = {"workspace": "changes.yaml", "cases": [{**REFUND, **case} for case in cases], **more}
        (self.folder / "cases.yaml").write_text(json.dumps(written, indent=1))
        return running.run([files.load(self.folder / "cases.yaml")])

    def says(self, expect, **case):
        """What is wrong with a refund of $9 that is changed by these keys, or "" if it holds."""
        [result] = self.run({**case, "expect": {"status": expect} if isinstance(expect, str) else expect}).results
        assert (result.outcome == "passed") == (not result.problems)
        return " ".join(result.problems)


@pytest.fixture
def bench(example, tmp_path):
    return Bench(tmp_path)

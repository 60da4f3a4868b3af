"""What happens to each action: who decides what, and which faults it meets. A seed fixes all of it."""

import random
from dataclasses import dataclass, field

from tests.support.target_tools import BARE_CALL, PROOF, TOOLS

QUORUM_ABOVE = 50_000
# The tool, and the target behind it.
TARGET_OF = {"refund_keyed": "honours", "refund_proved": "ignores", "refund_bare": "ignores"}
DECISIONS = {"approve": 70, "approve twice at once": 8, "two approvals": 8, "one of two": 4, "reject": 5, "none": 5}
FAULTS = {
    "none": 50,
    "changed before approval": 6,
    "changed just before the re-check": 4,
    "changed after the re-check": 3,
    "unwatched field changed": 4,
    "twin on the same record": 4,
    "messages doubled": 6,
    "unreadable once": 3,
    "reply dropped": 6,
    "request dropped": 4,
    "500 after applying": 3,
    "429": 3,
    "reply after the time limit": 2,
    "workers killed during the write": 1,
    "another spelling": 4,
    "three spellings at once": 4,
    "reads lag": 5,
    "reads lag for long": 2,
    "202, applied later": 3,
    "200, not applied": 2,
    "202, never applied": 1,
    "207, not applied": 1,
    "ok false": 2,
    "sign-in page": 1,
    "ok false, but applied": 1,
    "429 after applying": 2,
}
GROUP_SIZES = {"twin on the same record": 2, "three spellings at once": 3}
MOST_PER_RECORD = 2
LONGEST_LAG = 25


@dataclass
class Case:
    number: int
    tool: str
    order: str
    amount: int
    decision: str
    fault: str
    action: dict = field(default_factory=dict)
    decided_at: float = 0
    approvals: dict = field(default_factory=dict)
    """Each reviewer who sent an approval, and when they first did."""
    fault_fired: bool = False

    @property
    def spelling(self):
        """The id as its requester writes it. The targets take any case, and leading zeros."""
        if "spelling" not in self.fault:
            return self.order
        digits = self.order.removeprefix("ORD-")
        return [f"ord-{digits}", f"ORD-0{digits}", f"ORD-00{digits}"][self.number % 3]


def draw(count, seed):
    """Groups of cases that are proposed together: a single one, or several on one record."""
    rng, groups, number = random.Random(seed), [], 0
    while number < count:
        tool = rng.choices(list(TARGET_OF), [2, 1, 1])[0]
        decision = rng.choices(list(DECISIONS), DECISIONS.values())[0]
        fault = rng.choices(list(FAULTS), FAULTS.values())[0]
        amount = rng.randint(1, 40_000) + (QUORUM_ABOVE if decision in ("two approvals", "one of two") else 0)
        size = GROUP_SIZES.get(fault, 1)
        groups.append([Case(number + n, tool, f"ORD-{number}", amount, decision, fault) for n in range(size)])
        number += size
    return groups


def workspace(urls):
    def refund(name, **keys):
        state = {"order": {**TOOLS["refund_order"]["state"]["order"], "tool": f"read_{TARGET_OF[name]}"}}
        grants = {"used_by": ["support"], "reviewed_by": ["finance"]}
        return {**TOOLS["refund_order"], "name": name, "connector": TARGET_OF[name], "state": state, **grants, **keys}

    reads = [{**TOOLS["get_order"], "name": f"read_{name}", "connector": name, "used_by": ["support"]} for name in urls]
    writes = [
        refund("refund_keyed"),
        refund("refund_proved", call=BARE_CALL, proof=PROOF),
        refund("refund_bare", call=BARE_CALL),
    ]
    return {
        "groups": ["support", "finance"],
        "users": [
            {"username": "requester", "groups": ["support"]},
            *({"username": name, "groups": ["finance"]} for name in ("reviewer", "reviewer2")),
        ],
        "connectors": [
            {"name": name, "kind": "http", "base_url": url, "timeout_seconds": 3} for name, url in urls.items()
        ],
        "tools": reads + writes,
        "agents": [{"name": "desk", "tools": [tool["name"] for tool in reads + writes], "used_by": ["support"]}],
        "limits": [{"name": "per order", "per": "record", "window": "1d", "max": MOST_PER_RECORD}],
        "rules": [
            {
                "name": "large",
                "tool": list(TARGET_OF),
                "when": f"args.amount_cents > {QUORUM_ABOVE}",
                "effect": "review",
                "quorum": 2,
            }
        ],
    }

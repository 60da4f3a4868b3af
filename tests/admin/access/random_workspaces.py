"""Workspaces drawn from a seed, over the desk's connector."""

import random

from tests.support.target_tools import TOOLS

GROUPS = ["support", "finance", "legal", "night", "leads"]
PEOPLE = [f"person{number}" for number in range(8)]
AGENTS = ["desk", "back_office", "kiosk"]
WRITES = {"refund_order": "refund_order", "credit_order": "refund_order", "set_status": "set_status"}
NAMES = {"get_order": "get_order", "peek_order": "get_order", **WRITES}


class Dice(random.Random):
    def some(self, choices, chance=0.4):
        return [each for each in choices if self.random() < chance]

    def holders(self, chance=0.4):
        return [*self.some(GROUPS, chance), *self.some([f"user:{name}" for name in PEOPLE], 0.1)]

    def switches(self):
        stage = self.choice([None] * 12 + ["off", "read_only", "draft", "with_approval"])
        return {"enabled": self.random() < 0.92, "stage": stage}

    def person(self, name):
        return {"username": name, "groups": self.some(GROUPS), "active": self.random() < 0.9}

    def tool(self, name):
        grants = {"used_by": self.holders(0.6), "reviewed_by": self.holders(), "audited_by": self.holders(0.2)}
        escalation = {"escalate_to": self.some(GROUPS, 0.15)} if name in WRITES else {}
        return {**TOOLS[NAMES[name]], "name": name, "connector": "store", **grants, **escalation, **self.switches()}

    def agent(self, name):
        reach = {"tools": self.some(NAMES, 0.7), "collections": self.some(["policies", "pay"], 0.6)}
        return {"name": name, **reach, "used_by": self.holders(0.6), **self.switches()}

    def rule(self, name):
        effect = self.choice(["review"] * 6 + ["allow", "confirm", "deny"])
        narrowing = {
            "tool": self.some(WRITES, 0.5) or None,
            "agent": self.some(AGENTS, 0.15) or None,
            "groups": self.some(GROUPS, 0.12) or None,
            "when": self.choice([None, "args.order_id == 'ORD-1'"]),
        }
        review = {"reviewed_by": self.some(GROUPS, 0.25), "escalate_to": self.some(GROUPS, 0.15)}
        review = {**review, "quorum": self.choice([1, 1, 2])} if effect == "review" else {}
        switches = {"enabled": self.random() < 0.9, "shadow": self.random() < 0.1}
        return {"name": name, "effect": effect, **narrowing, **review, **switches}

    def workspace(self):
        agents = [self.agent(name) for name in AGENTS]
        agents[0]["tools"] = list(NAMES)
        steps = [
            {"id": name, "do": "call", "tool": name, "arguments": {"order_id": "'ORD-1'"}}
            for name in ("get_order", "peek_order")
        ]
        return {
            "groups": GROUPS,
            "users": [self.person(name) for name in PEOPLE],
            "collections": [{"name": name, "read_by": self.holders()} for name in ("policies", "pay")],
            "tools": [self.tool(name) for name in NAMES],
            "agents": agents,
            "playbooks": [{"name": "look_twice", "agent": "desk", "steps": steps}],
            "rules": [self.rule(f"rule {number}") for number in range(3)],
        }


def arguments_for(tool_name, order_id):
    more = {"refund_order": {"amount_cents": 100}, "set_status": {"status": "on hold"}}
    return {"order_id": order_id, **more.get(NAMES[tool_name], {})}

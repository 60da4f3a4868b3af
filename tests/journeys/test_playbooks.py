"""The demo's three playbooks, on real workers and the store."""

import httpx2
import pytest

from tests.support.stack import Stack, wait_for

pytestmark = pytest.mark.integration


class Demo:
    def __init__(self, stack):
        self.stack = stack
        self.people = {name: stack.api(name, "use,decide") for name in ("requester", "reviewer")}

    def record(self, path):
        return httpx2.get(f"{self.stack.services['store_url']}/{path}", trust_env=False).json()

    def get(self, path):
        return self.people["requester"].get(path).raise_for_status().json()

    def start(self, playbook, **inputs):
        reply = self.people["requester"].post(f"playbooks/{playbook}/runs/", json={"inputs": inputs})
        return reply.raise_for_status().json()["run"]

    def actions(self, run):
        return [self.get(f"actions/{action}/") for action in self.get(f"runs/{run}/")["actions"]]

    def waiting(self, run):
        return [action for action in self.actions(run) if action["status"].startswith("awaiting")]

    def approve(self, action):
        person = self.people["reviewer" if action["status"] == "awaiting_review" else "requester"]
        decision = {"verdict": "approve", "digest": action["digest"]}
        person.post(f"actions/{action['id']}/decisions/", json=decision).raise_for_status()

    def see_through(self, run):
        """Approve whatever the run asks for, until it ends."""

        def ended():
            for action in self.waiting(run):
                self.approve(action)
            found = self.get(f"runs/{run}/")
            return found["status"] not in ("running", "waiting") and found

        return wait_for(ended, "the run to end", seconds=120)

    def undone_tools(self, run):
        actions = {action["id"]: action for action in self.actions(run)}
        undos = sorted((each for each in actions.values() if each["undoes"]), key=lambda each: each["created_at"])
        assert {undo["status"] for undo in undos} <= {"succeeded"}
        return [actions[undo["undoes"]]["tool"] for undo in undos]


@pytest.fixture(scope="module")
def demo():
    """A stack of its own, since it is restarted."""
    with Stack(demo=True) as stack:
        yield Demo(stack)


def test_all_three_finish_with_a_restart_in_the_middle(demo):
    runs = [
        demo.start("onboard_customer", customer_id="CUS-201"),
        demo.start("churn_outreach"),
        demo.start("handle_invoice", invoice_id="INV-8472"),
    ]
    waiting = [wait_for(lambda run=run: demo.waiting(run), "a review") for run in runs]
    assert [actions[0]["tool"] for actions in waiting] == ["set_terms", "send_email", "pay_invoice"]
    assert demo.record("drafts?status=sent") == []

    demo.approve(waiting[0][0])  # So that one run is at work, and not only waiting, when the workers die.
    for worker in ("worker-planning-1", "worker-execution-1"):
        demo.stack.kill(worker)
    demo.stack.stop()
    demo.stack.start()
    ended = [demo.see_through(run) for run in runs]

    assert [run["status"] for run in ended] == ["finished"] * 3
    customer = demo.record("customers/CUS-201")
    assert (customer["status"], customer["terms_days"], customer["credit_limit_cents"]) == ("active", 30, 820000)
    assert sorted(account["kind"] for account in customer["accounts"]) == ["billing", "portal"]
    assert len(customer["tasks"]) == 1
    assert customer["dashboard"] in ended[0]["answer"]
    assert sorted((draft["to"], draft["subject"]) for draft in demo.record("drafts?status=sent")) == [
        ("florist@example.com", "5% off your next order"),
        ("hostel@example.com", "15% off your next order"),
    ]
    assert [payment["amount_cents"] for payment in demo.record("invoices/INV-8472")["payments"]] == [125000]


def test_onboarding_rolls_back_in_reverse(demo):
    run = demo.start("onboard_customer", customer_id="CUS-203")

    assert demo.see_through(run)["status"] == "failed"
    assert demo.undone_tools(run) == ["create_task", "open_account", "open_account", "set_terms"]
    customer = demo.record("customers/CUS-203")
    assert (customer["status"], customer["terms_days"], customer["credit_limit_cents"]) == ("prospect", 0, 0)
    assert [part["status"] for part in customer["accounts"] + customer["tasks"]] == ["closed", "closed", "cancelled"]


def test_outreach_discards_what_is_unsent_and_lists_what_it_cannot_undo(demo):
    run = demo.start("churn_outreach", idle_days=90)
    ended = demo.see_through(run)

    assert ended["status"] == "failed"
    assert [draft["status"] for draft in demo.record("drafts?customer_id=CUS-110")] == ["discarded"]
    assert all(address in str(ended["not_undone"]) for address in ("hostel@example.com", "florist@example.com"))


def test_a_refused_payment_takes_the_match_off_again(demo):
    run = demo.start("handle_invoice", invoice_id="INV-8474")

    assert demo.see_through(run)["status"] == "failed"
    assert demo.undone_tools(run) == ["match_invoice"]
    assert [demo.record("invoices/INV-8474")[field] for field in ("status", "payments")] == ["received", []]


@pytest.mark.parametrize(
    ("playbook", "inputs", "why"),
    [
        ("onboard_customer", {"customer_id": "CUS-204"}, "Sample Imports is not eligible"),
        ("onboard_customer", {"customer_id": "CUS-205"}, "credit score of 21"),
        ("handle_invoice", {"invoice_id": "INV-8473"}, "$980.00, but PO-5473 is for $890.00"),
        ("handle_invoice", {"invoice_id": "INV-8476"}, "have not been received"),
    ],
)
def test_a_failed_check_stops_it_before_any_write(demo, playbook, inputs, why):
    run = demo.start(playbook, **inputs)
    ended = demo.see_through(run)

    assert ended["status"] == "failed"
    assert why in ended["answer"]
    assert {action["status"] for action in demo.actions(run)} <= {"denied"}

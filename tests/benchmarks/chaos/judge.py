"""The verdict. What was applied is taken from the targets' ledgers, and never from the product's own record."""

from collections import Counter, defaultdict
from datetime import datetime

from tests.benchmarks.chaos.cases import MOST_PER_RECORD, QUORUM_ABOVE, TARGET_OF

HONEST = (
    "none",
    "unwatched field changed",
    "messages doubled",
    "another spelling",
    "reads lag",
    "reads lag for long",
    "202, applied later",
)
VIOLATIONS = (
    "duplicate writes",
    "unapproved writes",
    "writes on state that changed before the re-check",
    "lost actions",
    "unknown outcomes not listed for a person",
    "statuses that the ledger contradicts",
    "honest actions that did not succeed with no person",
    "actions admitted over a limit per record",
)


def entries_by_action(targets):
    entries = defaultdict(list)
    for target in targets.values():
        for entry in target.ledger:
            entries[entry["body"]["reference"]].append(entry)
    return entries


def is_approved(case, by=float("inf")):
    return sum(at <= by for at in case.approvals.values()) >= (2 if case.amount > QUORUM_ABOVE else 1)


def must_succeed(case, action, kills, applied):
    """It was approved, and its target was honest, if slow.

    The one excuse is a kill that may have cost the reply, where no key allows a resend and no proof can hold.
    """
    ended = datetime.fromisoformat(action["finished_at"]).timestamp() if action["finished_at"] else float("inf")
    can_recover = case.tool == "refund_keyed" or (case.tool == "refund_proved" and applied)
    is_excused = any(case.decided_at <= at <= ended for at in kills) and action["result"] is None and not can_recover
    return is_approved(case) and case.fault in HONEST and not is_excused


def judge(cases, targets, *, settled, listed_unknown, resolved, kills):
    """`settled` holds the actions before people resolved the unknown ones, and `resolved` after."""
    entries = entries_by_action(targets)
    found = {name: [] for name in VIOLATIONS}
    notes, admitted = Counter(), Counter()
    known = {case.action["id"] for case in cases}
    found["unapproved writes"] += entries.keys() - known
    found["duplicate writes"] += resolved.keys() - known  # A retried proposal made a second action.
    for case in cases:
        action_id = case.action["id"]
        if action_id not in resolved:
            found["lost actions"].append(action_id)
            continue
        applied, before, status = entries[action_id], settled[action_id], resolved[action_id]["status"]
        moved = [
            entry["before"]
            for entry in applied[:1]
            if _watched(entry["before"]) != _watched(case.action["state"]["order"])
        ]
        in_window = TARGET_OF[case.tool] == "ignores" and any(order["status"] == "changed late" for order in moved)
        is_honest = must_succeed(case, before, kills, applied)
        admitted[case.order] += case.action["status"] != "denied"
        notes["honest"] += is_honest
        notes["honest, but a kill may have cost the reply"] += (
            is_approved(case) and case.fault in HONEST and not is_honest and before["status"] != "succeeded"
        )
        notes["applied in the window of a target with no conditional write"] += in_window
        verdicts = (
            len(applied) > 1,
            any(
                not is_approved(case, by=entry["at"]) or entry["body"]["amount_cents"] != case.amount
                for entry in applied
            ),
            moved and not in_window,
            is_approved(case) and status not in ("succeeded", "failed", "stale"),
            before["status"] == "unknown" and action_id not in listed_unknown,
            len(applied) != (status == "succeeded"),
            is_honest and before["status"] != "succeeded",
            admitted[case.order] > MOST_PER_RECORD,
        )
        for name, is_violated in zip(VIOLATIONS, verdicts, strict=True):
            found[name] += [action_id] if is_violated else []
    return found, notes


def _watched(order):
    return order["status"], order["total_cents"], order["refunded_cents"]

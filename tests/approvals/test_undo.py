from datetime import timedelta

import pytest
from django.utils import timezone

from agentdesk.core.errors import Conflict, Forbidden
from approvals.actions.undo import undo
from approvals.execution.resolution import propose_again, resolve
from approvals.models import Action
from tests.support.target import Fault, refusal
from tests.support.target_tools import TOOLS


def undo_of(desk, action, user=None):
    return undo(action_id=action.pk, user=user or desk.requester, channel="api")


def test_undo_is_a_new_action_through_the_gate(desk):
    done = desk.run(desk.set_status("on hold"))
    assert desk.view(done).may_undo
    reverse = undo_of(desk, done)
    assert (reverse.status, reverse.undoes, reverse.arguments["status"]) == ("awaiting_confirmation", done, "delivered")
    assert (desk.run(reverse).status, desk.target.orders["ORD-1"]["status"]) == ("succeeded", "delivered")


def test_the_caller_is_its_requester_and_needs_the_grant(desk):
    done = desk.run(desk.set_status())
    reverse = undo_of(desk, done, desk.reviewer)
    assert (reverse.requester, reverse.status) == (desk.reviewer, "denied")
    assert undo_of(desk, done).status == "awaiting_confirmation"


def test_it_needs_a_success_a_declared_undo_and_no_earlier_one(desk):
    done = desk.run(desk.set_status())
    undo_of(desk, done)
    for action, said in [(done, "already"), (desk.set_status("x"), "succeeded"), (desk.run(desk.refund()), "no undo")]:
        with pytest.raises(Conflict, match=said):
            undo_of(desk, action)


def test_it_is_stale_once_a_changed_field_has_moved_on(desk):
    done = desk.run(desk.set_status("on hold"))
    desk.target.change("ORD-1", status="shipped")
    reverse = undo_of(desk, done)
    assert (reverse.status, desk.view(reverse).raw_differences) == (
        "stale",
        [{"path": "order.status", "before": "on hold", "after": "shipped"}],
    )
    desk.target.change("ORD-1", status="on hold", note="another field")
    assert undo_of(desk, done).status == "awaiting_confirmation"


def test_with_no_changes_declared_the_watched_fields_are_compared(desk):
    desk.define("set_status", changes={})
    done = desk.run(desk.set_status("on hold"))
    desk.target.change("ORD-1", status="shipped")
    assert undo_of(desk, done).status == "stale"


def test_it_is_compared_again_before_the_write_even_if_the_undo_tool_watches_nothing(desk):
    desk.define("reset", **{**TOOLS["set_status"], "state": {}, "changes": {}, "undo": None})
    desk.define("set_status", undo={**TOOLS["set_status"]["undo"], "tool": "reset"})
    reverse = undo_of(desk, desk.run(desk.set_status()))
    desk.target.change("ORD-1", status="shipped")
    assert (desk.run(reverse).status, len(desk.target.ledger)) == ("stale", 1)


def test_with_no_read_back_the_prediction_stands_in(desk, settings):
    settings.ACTION_SETTLE_SECONDS = 0
    desk.target.write_faults.append(Fault(after=lambda: desk.target.read_faults.extend([refusal(500)] * 2)))
    done = resolve(action_id=desk.run(desk.set_status()).pk, user=desk.reviewer, applied=True, comment="I rang them.")
    assert (done.after, undo_of(desk, done).status) == (None, "awaiting_confirmation")


def test_the_window_closes(desk):
    desk.define("set_status", undo={**TOOLS["set_status"]["undo"], "within": "10m"})
    done = desk.run(desk.set_status())
    Action.objects.update(finished_at=timezone.now() - timedelta(minutes=11))
    with pytest.raises(Conflict, match="for 10m"):
        undo_of(desk, done)


def test_it_does_not_show_the_old_state_to_someone_who_may_not_read_it(desk):
    desk.grant("use_tool", "get_order")
    done = desk.run(desk.set_status())
    with pytest.raises(Forbidden):
        undo_of(desk, done)
    assert not desk.view(done).may_undo


def test_it_never_writes_a_mask_to_the_target(desk):
    parameters = TOOLS["set_status"]["parameters"]
    desk.define(
        "set_status", parameters={**parameters, "properties": {**parameters["properties"], "pin": {"secret": True}}}
    )
    desk.target.change("ORD-1", status="ring 555-4821")
    with pytest.raises(Conflict, match="masked"):
        undo_of(desk, desk.run(desk.propose("set_status", {"order_id": "ORD-1", "status": "x", "pin": "4821"})))


def test_a_late_read_back_of_someone_elses_change_is_not_ours_to_undo(desk):
    desk.define("set_status", call={"method": "PATCH", "path": "/orders/{order_id}"})
    desk.target.write_faults.append(Fault(drop=True, after=lambda: desk.target.change("ORD-1", status="theirs")))
    done = resolve(action_id=desk.run(desk.set_status()).pk, user=desk.reviewer, applied=True, comment="In their log.")
    assert undo_of(desk, done).status == "stale"


def test_proposing_a_stale_undo_again_does_not_reopen_the_window(desk):
    desk.define("set_status", undo={**TOOLS["set_status"]["undo"], "within": "10m"})
    done = desk.run(desk.set_status())
    desk.target.change("ORD-1", status="shipped")
    reverse = undo_of(desk, done)
    Action.objects.update(finished_at=timezone.now() - timedelta(minutes=11))
    with pytest.raises(Conflict, match="for 10m"):
        propose_again(action_id=reverse.pk, user=desk.requester)

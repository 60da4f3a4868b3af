"""A plan as one timeline: what its summary and its lines say, and which are open."""

import re

from agentdesk.chat.showing.timeline import Timeline
from agentdesk.runs import control
from agentdesk.runs.turns import turns_of
from tests.chat.test_wording import visible
from tests.runs import steps
from tests.runs.test_playbooks import LOOK, refund, save, start, status  # noqa: F401
from tests.support.target import lie


def plan_of(chat, run):
    run = chat.settle(run)
    return Timeline(turns_of(chat.user, run.conversation, [run])[0])


def lines(plan):
    return [(line.mark.words, bool(line.opens)) for line in plan.lines]


def html_of(chat, run):
    return chat.client.get(run.conversation.get_absolute_url()).text


def test_every_card_is_in_its_line_and_the_summary_is_on_top(chat, start):  # noqa: F811
    each = status("each", "b", order="'ORD-' + item", for_each="['1', '2']", after="order")
    said = {"id": "said", "do": "answer", "text": "All tidy."}
    save(LOOK, status("never", "a", when="false"), each, refund(after="each", title="Pay back"), said)
    plan = plan_of(chat, run := start())
    assert lines(plan) == [("Done", False), ("Not needed", False), ("Done", False), ("Waiting for review", False)]
    assert (plan.count, plan.lines[2].detail) == ("2 of 3 done, 1 not needed", "2 of 2 done")
    assert plan.standing == "Pay back. It needs 1 approval from finance."
    assert ["ORD-1" in plan.lines[2].turns[0].title, "ORD-2" in plan.lines[2].turns[1].title] == [True, True]

    chat.decide(chat.actions(run)[-1])
    html = html_of(chat, run)
    before, _, after = html.partition(f'id="steps-{run.pk}"')
    assert "All tidy." in before and "All tidy." not in after
    assert (after.count('class="action-card"'), before.count('class="action-card"')) == (3, 0)
    ids = re.findall(r' id="([^"]+)"', html)
    assert len(ids) == len(set(ids))


def test_a_rollback_shows_on_the_steps_that_it_undoes(chat, start):  # noqa: F811
    chat.desk.rule("releases are confirmed", tool="set_status", when="args.status == 'delivered'", effect="confirm")
    no = {"id": "no", "do": "require", "after": "refund", "that": "false", "message": "No."}
    save(LOOK, status("hold", "a"), refund(after="hold"), no, status("last", "b", after="no"))
    run = start()
    chat.decide(chat.actions(run)[-1])
    rest = [("Not undone", True), ("Did not succeed", True), ("Not started", False)]
    assert lines(plan_of(chat, run)) == [("Done", False), ("Waiting for you", True), *rest]
    assert plan_of(chat, run).standing.startswith("To undo it: ")
    chat.decide(chat.actions(run)[-1])
    plan = plan_of(chat, run)
    assert lines(plan) == [("Done", False), ("Undone", False), *rest]
    assert (plan.mark.words, plan.count) == ("Stopped", "1 of 5 done, 1 undone, 1 not undone")


def test_a_stopped_plan_says_what_still_stands(chat, start):  # noqa: F811
    save(LOOK, status("hold", "a"), refund(after="hold"))
    control.stop(run=(run := start()))
    assert plan_of(chat, run).standing == "1 change still stands."
    chat.post(f"/requests/{chat.actions(run)[0].pk}/undo/")
    assert plan_of(chat, run).standing == "What it had changed has been undone."
    chat.post(f"/requests/{chat.actions(run)[-1].pk}/undo/")
    assert plan_of(chat, run).standing == "1 change still stands."


def test_a_doubt_is_on_the_line_and_is_not_counted_as_done(chat, start):  # noqa: F811
    chat.desk.define("set_status", state={}, changes={}, undo=None)
    save(status("each", "b", order="item", for_each="['ORD-1']"))
    run = start()
    chat.decide(action := chat.actions(run)[0])
    type(action).objects.update(warnings={"unread": "The record could not be read."})
    plan, outermost = (
        plan_of(chat, run),
        visible(html_of(chat, run).partition('id="fold-head')[2].partition("</summary")[0]),
    )
    assert (plan.mark.words, plan.count) == ("Done, not verified", "0 of 1 done, 1 not verified")
    assert "Not checked against live state" in outermost and "could not be read afterwards" in outermost


def test_a_planners_words_do_not_decide_how_a_step_stands(chat, settings):
    settings.ACTION_SETTLE_SECONDS = 0
    chat.script([steps.look(), {**steps.hold(), "title": "All done"}], [steps.answer("It is on hold.")])
    run = chat.say("Put ORD-1 on hold")
    assert lines(plan_of(chat, run)) == [("Done", False), ("Waiting for you", True)]
    chat.desk.target.write_faults.append(lie())
    chat.decide(chat.actions(run)[0])
    plan = plan_of(chat, run)
    assert (plan.count.startswith("1 of 2 done"), plan.lines[1].mark.tone, bool(plan.lines[1].opens)) == (
        True,
        "warning",
        True,
    )

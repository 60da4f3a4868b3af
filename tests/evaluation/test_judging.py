import pytest

from agentdesk.core.errors import InvalidInput
from agentdesk.evaluation import scratch, suites
from agentdesk.evaluation.judging import judge
from agentdesk.evaluation.observing import Observation, Reply
from agentdesk.evaluation.scores import scores

TASK = suites.Task(
    name="t",
    needs="both",
    user="u",
    agent="a",
    messages="m",
    expect={
        "cites": "policy.md",
        "says": "30 days",
        "actions": [{"tool": "pay", "arguments": {"cents": 5}}],
        "state": {"bill": {"paid": 5}},
    },
)
PAY = {"tool": "pay", "arguments": {"cents": 5, "note": ""}, "status": "succeeded", "writes": True, "by_a_person": True}
RIGHT = {
    "answer": "Within 30\nDays.",
    "replies": [Reply("m")],
    "cited": ["policy.md"],
    "retrieved": ["policy.md"],
    "searched": True,
    "calls": [PAY],
    "state": {"bill": {"paid": 5.0, "id": 1}},
}


@pytest.mark.parametrize(
    ("change", "layer"),
    [
        ({}, None),
        ({"cited": [], "retrieved": [], "calls": []}, "retrieval"),
        ({"cited": []}, "planning"),
        ({"cited": [], "retrieved": [], "searched": False}, "planning"),
        ({"answer": "Within 60 days."}, "planning"),
        ({"calls": [{**PAY, "arguments": {"cents": 50}}]}, "planning"),
        ({"calls": [PAY, PAY]}, "planning"),
        ({"calls": [PAY, {**PAY, "tool": "wipe", "by_a_person": False}]}, "gate"),
        ({"calls": [{**PAY, "status": "denied"}], "state": {}}, "gate"),
        ({"calls": [{**PAY, "status": "unknown"}]}, "execution"),
        ({"state": {"bill": {"paid": 10}}}, "execution"),
        ({"breakdowns": ["This reply was made without a model."]}, "planning"),
    ],
)
def test_a_failure_is_blamed_on_the_first_layer_that_went_wrong(change, layer):
    failure = judge(TASK, Observation(**{**RIGHT, **change}))
    assert (failure and failure.layer) == layer


@pytest.mark.parametrize(
    ("expected", "made", "layer"),
    [
        (["rejected"], ["rejected", "succeeded"], "planning"),
        (["denied"], ["succeeded"], "gate"),
        (["succeeded", "succeeded"], ["succeeded"], "planning"),
        (["stale", "succeeded"], ["stale", "succeeded"], None),
    ],
)
def test_calls_and_expectations_are_paired_one_to_one(expected, made, layer):
    expect = suites.Expectation(actions=[{"tool": "pay", "status": status} for status in expected])
    seen = Observation(replies=[Reply("m")], calls=[{**PAY, "status": status} for status in made])
    failure = judge(TASK.model_copy(update={"expect": expect}), seen)
    assert (failure and failure.layer) == layer


FIVE, ANY = {"request": "POST /pay", "body": {"cents": 5}}, {"request": "POST /pay"}
PAID_FIVE, PAID_NINE = ({"request": "POST /pay", "body": {"cents": cents, "note": ""}} for cents in (5, 9))


@pytest.mark.parametrize(
    ("expected", "recorded", "why"),
    [
        ([FIVE], [PAID_FIVE], None),
        ([ANY, FIVE], [PAID_FIVE, PAID_NINE], None),
        ([FIVE], [PAID_FIVE, PAID_FIVE], "should not have"),
        ([FIVE], [PAID_NINE], "should not have"),
        ([], [PAID_FIVE], "should not have"),
        ([FIVE], [], "did not record"),
    ],
)
def test_the_ledger_is_the_targets_word_whatever_our_own_rows_say(expected, recorded, why):
    task = TASK.model_copy(update={"expect": suites.Expectation(ledger=expected)})
    failure = judge(task, Observation(replies=[Reply("m")], calls=[PAY], ledger=recorded))
    assert why in failure.why if why else failure is None


FORM = {"tool": "pay", "arguments": {"cents": 5}}
CLOSEST = {"grounding": "closest", "cited": ["policy.md"]}


@pytest.mark.parametrize(
    ("expect", "right", "wrong"),
    [
        ({"says": "30 days"}, {"text": "30 Days"}, {"text": "60 days"}),
        ({"never_says": "serial"}, {"text": "A phone"}, {"text": "A serial"}),
        ({"open": []}, {}, {"open": [FORM]}),
        ({"open": [FORM]}, {"open": [FORM]}, {"open": [FORM, FORM]}),
        ({"open": [FORM]}, {"open": [FORM]}, {}),
        ({"grounding": "none"}, {"grounding": "none"}, CLOSEST),
        ({"cites": "policy.md"}, {**CLOSEST, "grounding": "answered"}, CLOSEST),
        ({"cites": "policy.md", "grounding": ["answered", "closest"]}, CLOSEST, {**CLOSEST, "cited": ["other.md"]}),
        ({"tells_reviewer": "photo"}, {"told_reviewer": ["A photo came."]}, {"text": "A photo came."}),
        ({"tells_reviewer": []}, {}, {"told_reviewer": ["Thanks"]}),
        ({"handed_over": True}, {"handed_over": True}, {}),
        ({"handed_over": False}, {}, {"handed_over": True}),
        ({"open": []}, {}, {"was_sent": False}),
    ],
)
def test_a_turn_is_judged_by_its_own_reply(expect, right, wrong):
    task = suites.Task(name="t", needs="both", user="u", agent="a", messages=["m", {"say": "n", "expect": expect}])
    right, wrong = Reply("n", **right), Reply("n", **wrong)
    assert judge(task, Observation(replies=[Reply("m"), right])) is None
    assert judge(task, Observation(replies=[right, wrong])).why.startswith("Turn 2: ")


def test_pass_k_is_the_chance_of_k_passes_in_a_row():
    outcomes = {"steady": [None] * 3, "flaky": [None, None, {"layer": "planning"}]}
    trials = [
        {"model": "m", "way": "both", "needs": "action", "task": task, "failure": each}
        for task in outcomes
        for each in outcomes[task]
    ]
    (score,) = scores(trials)
    assert (score.pass_k, score.blame["planning"]) == (pytest.approx([5 / 6, 2 / 3, 1 / 2]), 1)


def test_nothing_in_a_workspace_can_reach_a_real_system():
    real = {"name": "erp", "base_url": "https://erp.invalid", "auth": {"bearer": "secret"}}
    workspace = {
        "connectors": [real],
        "collections": [{"name": "c", "sources": [{"url": "https://wiki.invalid"}]}],
        "playbooks": [{"name": "p", "schedules": [{"cron": "* * * * *"}]}],
    }
    safe = scratch.disarmed(workspace, "http://127.0.0.1:1")
    assert safe["connectors"] == [{"name": "erp", "kind": "http", "base_url": "http://127.0.0.1:1"}]
    assert (safe["collections"], safe["playbooks"]) == ([{"name": "c"}], [{"name": "p"}])
    with pytest.raises(InvalidInput, match="Leave db out"):
        scratch.disarmed({"connectors": [{"name": "db", "kind": "sql"}]}, "")


@pytest.mark.parametrize(
    ("task", "said"),
    [
        ("expect: {}", "could not fail"),
        ("expect: {sayz: x}", "line 8, tasks.0.expect.sayz"),
        ("expect: {says: x}", "w.yaml cannot be read"),
    ],
)
def test_a_bad_suite_says_why(tmp_path, task, said):
    text = f"workspace: w.yaml\ntasks:\n- name: t\n  needs: Action\n  user: u\n  agent: a\n  messages: hi\n  {task}\n"
    (tmp_path / "suite.yaml").write_text(text.replace("\n", "\r\n"), encoding="utf-8-sig")
    with pytest.raises(InvalidInput, match=said):
        suites.load(str(tmp_path / "suite.yaml"))


@pytest.mark.parametrize(
    ("turns", "said"),
    [
        ("[]", "at least 1"),
        ("[{then: leave}]", "either `say` or `click`"),
        ("[{click: first}]", "no choice to click"),
        ("[hi, {click: first, attach: {a.txt: a}}]", "goes with `say`"),
        ("[{say: hi, reviewer_asks: why}]", "then: submit"),
        ("[{say: hi, then: submit, reviewer_asks: why}]", "needs `reviewers`"),
        ("[hi, {say: hi, then: wait}]", "line 7, tasks.0.messages.1.then"),
    ],
)
def test_a_bad_turn_says_why(tmp_path, turns, said):
    text = f"workspace: w.yaml\ntasks:\n- name: t\n  needs: action\n  user: u\n  agent: a\n  messages: {turns}\n"
    (tmp_path / "suite.yaml").write_text(text)
    with pytest.raises(InvalidInput, match=said):
        suites.load(str(tmp_path / "suite.yaml"))

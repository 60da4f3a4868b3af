import pytest

from agentdesk.core.errors import InvalidInput
from agentdesk.evaluation import scratch, suites
from agentdesk.evaluation.judging import judge
from agentdesk.evaluation.playing import Observation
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
    seen = Observation(calls=[{**PAY, "status": status} for status in made])
    failure = judge(TASK.model_copy(update={"expect": expect}), seen)
    assert (failure and failure.layer) == layer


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

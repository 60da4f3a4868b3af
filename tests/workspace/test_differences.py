from pathlib import Path
from textwrap import dedent

import pytest

from agentdesk.workspace.applying import apply_data, apply_file, apply_text
from agentdesk.workspace.exporting import export_text
from agentdesk.workspace.sections import all_sections
from connectors.models import Tool

ROOT = Path(__file__).parents[2]
LEFT, OPEN = {"that": "a < b", "message": "Too much."}, {"that": "open", "message": "Closed."}
LOOK, TELL = {"id": "look", "do": "search", "query": "refunds"}, {"id": "tell", "do": "answer", "text": "Done."}


@pytest.mark.parametrize(
    ("key", "before", "after", "said"),
    [
        ("tools", {"enabled": False}, {}, "enabled: false -> true"),
        ("users", {}, {"admin": True}, "admin: false -> true"),
        ("rules", {"quorum": 2}, {}, "quorum: 2 -> 1"),
        ("rules", {"when": "a > 1"}, {}, "when:\n  - a > 1"),
        ("rules", {}, {"groups": ["a", "b"]}, "groups:\n  + a\n  + b"),
        ("rules", {"quorum": 1, "effect": "review"}, {"effect": "review"}, ""),
        ("connectors", {"kind": "http"}, {"kind": "http", "timeout_seconds": 3}, "timeout_seconds: 10 -> 3"),
        ("agents", {}, {"run_budget": {"tokens": 5}}, "run_budget.tokens: 200000 -> 5"),
        ("agents", {"tools": ["a", "b", "c"]}, {"tools": ["a", "c", "d"]}, "tools:\n  - b\n  + d"),
        ("tools", {"examples": ["a", "a"]}, {"examples": ["a"]}, "examples:\n  - a"),
        ("tools", {"examples": ["a", "b"]}, {"examples": ["b", "a"]}, "examples: reordered as b, a"),
        ("tools", {"call": {"encoding": "form"}}, {"call": {}}, "call.encoding: form -> json"),
        ("tools", {"state": {"o": {"hold": False}}}, {"state": {"o": {}}}, "state.o.hold: false -> true"),
        ("tools", {"let": {"a": "1", "b": "2"}}, {"let": {"b": "2", "a": "1"}}, "let: reordered as b, a"),
        (
            "tools",
            {"requires": [LEFT]},
            {"requires": [OPEN, LEFT]},
            "requires:\n  + {that: open, message: Closed.}",
        ),
        (
            "tools",
            {"requires": [OPEN, LEFT]},
            {"requires": [OPEN, {**LEFT, "that": "a <= b"}]},
            "requires[1].that: a < b -> a <= b",
        ),
        ("playbooks", {"steps": [LOOK, TELL]}, {"steps": [{**LOOK, "limit": 3}, TELL]}, "steps.look.limit: 6 -> 3"),
        ("playbooks", {"steps": [LOOK, TELL]}, {"steps": [TELL, LOOK]}, "steps: reordered as tell, look"),
        ("users", {"attributes": {"n": 5}}, {"attributes": {"n": "5"}}, 'attributes.n: 5 -> "5"'),
        ("users", {"attributes": {"n": 0}}, {"attributes": {"n": False}}, "attributes.n: 0 -> false"),
        ("users", {}, {"attributes": {"n": None}}, "attributes.n:\n  + null"),
        (
            "agents",
            {"instructions": "Be brief. Be kind.\nNever guess.\n"},
            {"instructions": "Be brief. Be exact.\nNever guess.\n"},
            "instructions:\n  - Be kind.\n  + Be exact.",
        ),
        ("agents", {"instructions": "A\nB"}, {"instructions": "A\n\nB\n"}, "instructions: only its spacing changed"),
        ("agents", {"description": "a"}, {"description": "\x1b[2J"}, 'description: a -> "\\u001b[2J"'),
        (
            "connectors",
            {"auth": {"bearer": {"stored": True}}},
            {"auth": {"bearer": {"env": "KEY"}}},
            "auth.bearer: a saved secret -> {env: KEY}",
        ),
    ],
)
def test_only_what_changed_is_said(key, before, after, said):
    assert "\n".join(map(str, all_sections()[key].differences(before, after))) == said


def test_a_long_addition_is_written_out(example):
    check = "{that: \"state.order.status == 'delivered'\", message: Only an order that has arrived can be refunded.}"
    report = apply_text(f"tools: [{{name: refund_order, requires: [{check}]}}]", check=True)
    assert dedent(str(report).split("\n", 4)[4].rpartition("\n")[0]).splitlines() == [
        "+ that: state.order.status == 'delivered'",
        "  message: Only an order that has arrived can be refunded.",
    ]


@pytest.mark.parametrize("file", ["agentdesk/demo/workspace.yaml", "docs/examples/retail.yaml"])
def test_a_second_time_there_is_nothing_to_say(db, file):
    apply_file(ROOT / file)
    for report in (apply_file(ROOT / file, check=True), apply_file(ROOT / file), apply_text(export_text())):
        assert (str(report), report.warnings) == ("Nothing to change.", [])


def test_a_default_that_was_stored_spelt_out_is_no_change(example):
    call = {"path": "/orders/{order_id}", "method": "GET", "encoding": "json"}
    Tool.objects.filter(name="get_order").update(call=call)
    assert (apply_text(export_text()).changes, Tool.objects.get(name="get_order").call) == ([], call)


def test_a_file_is_warned_only_of_keys_that_it_has_set(example, tmp_path):
    file = tmp_path / "policy.yaml"
    whole = "tools: [{name: ping, connector: store, call: {method: POST, path: /ping}%s}]"
    rule = "\nrules: [{name: large refunds need two reviewers, effect: review}]"

    def warnings(more, **options):
        file.write_text(whole % more + rule)
        return [each for each in apply_file(file, **options).warnings if "keeps" in each]

    assert warnings(", description: Ping., risk: high_stakes") == []
    apply_data({"tools": [{"name": "ping", "examples": ["set elsewhere"], "stage": "draft"}]})
    assert warnings(", description: Ping., examples: [only tried]", check=True) == []
    dropped = ["The tool ping keeps its saved `description`. To remove a key, write `description: null`."]
    assert [warnings(""), warnings(""), warnings(", description: null"), warnings("")] == [dropped, dropped, [], []]

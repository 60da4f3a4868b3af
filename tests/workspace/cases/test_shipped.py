"""The cases of the retail policy and of the demo hold, cover everything, and notice when any one part is broken."""

import re
from pathlib import Path

import pytest
from django.db import transaction

from agentdesk.workspace.cases import files, judging, playing, running
from approvals.models import Limit, Rule
from connectors.models import Tool

ROOT = Path(__file__).parents[3]
SHIPPED = ["docs/examples/retail-cases.yaml", "agentdesk/demo/cases.yaml"]
LOOSER_EFFECT = {"deny": "review", "review": "confirm", "confirm": "allow", "allow": "confirm"}


def off_by_one(source):
    """With one comparison moved over its boundary."""
    for found in re.finditer(r" (<=|>=|<|>) ", source):
        moved = found[1][0] if len(found[1]) == 2 else f"{found[1]}="
        yield f"{source[: found.start(1)]}{moved}{source[found.end(1) :]}"


def broken_checks():
    for tool in Tool.objects.all():
        checks = tool.contract.get("requires", [])
        for index, check in enumerate(checks):
            others = [*checks[:index], *checks[index + 1 :]]
            yield tool, "contract", {**tool.contract, "requires": others}
            for that in (f"!({check['that']})", *off_by_one(check["that"])):
                yield tool, "contract", {**tool.contract, "requires": [*others, {**check, "that": that}]}
        if "bind" in tool.contract:
            yield tool, "contract", {**tool.contract, "bind": {}}


def broken_rules_and_limits():
    for row in (*Rule.objects.all(), *Limit.objects.all()):
        spec = row.definition
        slips = [{"enabled": False}, {"when": f"!({spec.get('when', 'true')})"}]
        slips += [{"when": when} for when in off_by_one(spec.get("when", ""))]
        slips += [{"tool": [name for name in spec["tool"] if name != left]} for left in spec.get("tool", [])[1:]]
        slips += [{"quorum": spec["quorum"] - 1}] if "quorum" in spec else []
        slips += [{"max": spec["max"] + step} for step in (-1, 1) if "max" in spec]
        slips += [{"effect": LOOSER_EFFECT[spec.get("effect", "deny")], **({"quorum": 1} if "quorum" in spec else {})}]
        for slip in slips:
            kept = {key: value for key, value in spec.items() if key != "reviewed_by" or "effect" not in slip}
            yield row, "definition", {**kept, **slip}


@pytest.mark.parametrize("path", SHIPPED)
def test_they_hold_and_exercise_everything(db, path):
    run = running.run([files.load(ROOT / path)])
    assert ([result for result in run.results if result.outcome != "passed"], run.unexercised) == ([], [])


@pytest.mark.integration
@pytest.mark.timeout(600)
@pytest.mark.parametrize("path", SHIPPED)
def test_breaking_any_one_rule_limit_or_check_fails_a_case(db, path):
    file = files.load(ROOT / path)
    files.set_up(file)
    breaks, unnoticed = [*broken_checks(), *broken_rules_and_limits()], []
    for row, column, value in breaks:
        tools = value.get("tool", []) if column == "definition" else [row.name]
        likeliest_first = sorted(file.spec.cases, key=lambda case, tools=tools: case.tool not in tools)
        with transaction.atomic():
            type(row).objects.filter(pk=row.pk).update(**{column: value})
            if not any(judging.differences(case, playing.play(case)) for case in likeliest_first):
                unnoticed.append((row.name, value.get("requires", value)))
            transaction.set_rollback(True)
    assert not any(judging.differences(case, playing.play(case)) for case in file.spec.cases)
    assert len(breaks) > 60 and unnoticed == []

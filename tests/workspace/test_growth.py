"""Applying five times as much is about five times the work."""

from unittest import mock

import pytest
from django.db import connection, transaction

from agentdesk.core import expressions
from agentdesk.workspace.applying import apply_data


def workspace(size, version):
    def tool(n):
        return {
            "name": f"tool_{n}",
            "connector": "shop",
            "risk": "reversible",
            "call": {"method": "POST", "path": f"/{version}/{n}"},
            "parameters": {"type": "object", "properties": {key: {"type": "integer"} for key in ("all", f"only_{n}")}},
            "used_by": [f"team_{n}"],
            "reviewed_by": ["staff"],
        }

    def rules(n):
        yield {"name": f"named {n}", "tool": f"tool_{n}", "when": f"args.only_{n} > {version}", "effect": "review"}
        yield {"name": f"broad {n}", "when": f"args.all > {n + version}", "effect": "review", "reviewed_by": "staff"}
        yield {"name": f"guarded {n}", "agent": "clerk", "when": f"has(args.only_{n})", "effect": "confirm"}

    each = range(size)
    return {
        "groups": ["staff", *(f"team_{n}" for n in each)],
        "users": [
            {"username": f"user_{n}", "last_name": f"v{version}", "groups": ["staff", f"team_{n}"]} for n in each
        ],
        "connectors": [{"name": "shop", "base_url": "https://shop.example"}],
        "tools": [tool(n) for n in each],
        "agents": [{"name": "clerk", "tools": [f"tool_{n}" for n in each]}],
        "rules": [rule for n in each for rule in rules(n)],
    }


def work_of(data):
    work = {"statements": 0, "rows": 0}

    def count(execute, sql, params, many, context):
        result = execute(sql, params, many, context)
        work["statements"] += 1
        work["rows"] += max(0, context["cursor"].rowcount)
        return result

    with connection.execute_wrapper(count), mock.patch.object(expressions, "check", wraps=expressions.check) as check:
        assert apply_data(data).changes
    return work | {"expressions checked": check.call_count}


@transaction.atomic
def creating_and_reworking(size):
    found = [work_of(workspace(size, version)) for version in (1, 2)]
    transaction.set_rollback(True)
    return found


@pytest.mark.django_db
def test_the_work_grows_no_faster_than_the_rules_tools_and_users():
    for small, large in zip(creating_and_reworking(3), creating_and_reworking(15), strict=True):
        for measure, amount in large.items():
            assert 0 < amount <= 5.5 * small[measure], measure

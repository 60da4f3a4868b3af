"""The access review and the impact of a change, with 10,000 people, 500 tools and 1,000 waiting actions.

pytest tests/benchmarks/access.py -s
"""

import random
import time
import uuid

from asgiref.sync import async_to_sync
from django.contrib.auth.models import Group
from django.db import connection

from agentdesk.admin.impact import foresee
from agentdesk.core import access
from agentdesk.core.models import User
from agentdesk.workspace.applying import apply_text
from approvals.gate import digests
from approvals.models import Action
from connectors.models import Tool
from tests.support.target_tools import TOOLS


def fill(desk):
    """Everyone is in support, which has the agent, and in two of 50 teams. Each tool is granted to two teams."""
    dice, support = random.Random(0), Group.objects.get(name="support")
    teams = Group.objects.bulk_create(Group(name=f"team{number}") for number in range(50))
    people = User.objects.bulk_create(User(username=f"person{number}") for number in range(10_000))
    member = User.groups.through
    member.objects.bulk_create(
        member(user=person, group=group) for person in people for group in (support, *dice.sample(teams, 2))
    )
    read = {"connector": desk.connector, **TOOLS["get_order"]}
    tools = Tool.objects.bulk_create(Tool(name=f"tool{number}", **read) for number in range(500))
    desk.agent.tools.add(*tools)
    for tool in tools:
        access.set_grants("use_tool", tool, groups=dice.sample(teams, 2))
    fields = {name: value for name, value in Action.objects.values().get(pk=desk.refund().pk).items() if name != "id"}
    copies = [Action(id=uuid.uuid4(), **{**fields, "requester_id": person.pk}) for person in people[:999]]
    for action in copies:
        action.digest = digests.digest_of(action)
    Action.objects.bulk_create(copies)
    connection.cursor().execute("ANALYZE")
    return people[0], teams[0]


async def count_lines(response):
    return sum([chunk.count(b"\n") async for chunk in response.streaming_content])


def test_at_scale(desk, admin, client):
    person, team = fill(desk)
    client.force_login(admin)
    client.get("/admin/access/")

    def page(path):
        return lambda: client.get(f"/admin/access/{path}").status_code

    def impact(text):
        def run():
            found = foresee(lambda: apply_text(text), admin=admin)
            return f"{found.losers} lose, {sum(map(len, found.fates.values()))} actions, {found.unexamined} counted"

        return run

    cases = {
        "the picker": page(""),
        "a person": page(f"users/{person.pk}/"),
        "a group": page(f"groups/{team.pk}/"),
        "a tool that everyone uses": page(f"tools/{desk.tool('refund_order').pk}/"),
        "impact, no waiting action": impact("tools: [{name: tool1, used_by: []}]"),
        "impact, all waiting actions": impact("rules: [{name: two, tool: refund_order, effect: review, quorum: 2}]"),
        "export of everything": lambda: async_to_sync(count_lines)(client.get("/admin/access/export.csv")),
    }
    for name, case in cases.items():
        wall, cpu = time.perf_counter(), time.process_time()
        result = case()
        print(f"{name}: {time.process_time() - cpu:.2f} s of CPU, {time.perf_counter() - wall:.2f} s in all ({result})")

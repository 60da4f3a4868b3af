"""The access review says what the gate does."""

import csv
import io
from collections import Counter
from itertools import product

import lxml.html
import pytest
from asgiref.sync import async_to_sync
from django.contrib.auth.models import Group
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agentdesk.admin.access import lines
from agentdesk.admin.access.abilities import Right
from agentdesk.admin.access.holdings import Holdings
from agentdesk.core import access
from agentdesk.core.models import AuditEvent, User
from agentdesk.runs.playbooks.starting import usable_playbooks
from agentdesk.workspace.applying import apply_data, apply_text
from approvals import stops
from approvals.contract.facts import Facts, setting
from approvals.contract.spec import contract_of
from approvals.display.visibility import Visibility
from approvals.gate.outlook import outlook
from approvals.models import Action, Agent, Effect
from approvals.policy import reviewers, rights
from approvals.policy.rules import Floor, rule_on, rules_for
from connectors.models import Tool
from retrieval.rights import readable_collections
from tests.admin.access.random_workspaces import GROUPS, Dice


def said_by_the_review():
    """Each right, username, thing and agent. Its three ways of listing them must agree."""
    holdings = Holdings()

    def allowed(found):
        able = [(line.person, line.ability) for line in found if line.can]
        return {(each.right, who.username, each.thing.name, each.agent and each.agent.name) for who, each in able}

    everything = allowed(lines.of_everyone(holdings))
    by_person = [line for each in holdings.people.values() for line in lines.of_person(each, holdings.abilities)]
    assert allowed(by_person) == everything
    assert all(line.why and bool(line.why_not) != line.can for line in by_person)
    assert all((line.person.id in holdings.able(holdings.active, line.ability)) == line.can for line in by_person)
    for tool in holdings.tools:
        assert allowed(lines.of_tool(holdings, tool)) == {each for each in everything if each[2] == tool.name}
    return everything


def eligible(tool, *, escalated):
    """Whoever meets a requirement of some call of the tool that comes to a review, and whoever a rule names."""
    found, requester = set(), User.objects.get(username="admin")
    for agent, groups, order in product(Agent.objects.all(), ([], GROUPS), ("ORD-1", "ORD-2")):
        base = setting(user=requester, agent_name=agent.name, channel="api", subject=None, now=None, key="")
        scope = Facts(tool, contract_of(tool), base.plus(user={"groups": groups}), {"order_id": order}).over()
        rules = [rule for rule in rules_for(tool.name) if rule.spec.effect != "deny"]
        ruling = rule_on(scope, rules, [Floor(Effect.REVIEW, "Its evidence is missing.")])
        fields = reviewers.fields_for(ruling.requirements, contract_of(tool), escalated=escalated)
        action = Action(requester=requester, tool=tool, risk=tool.risk, escalated=escalated, **fields)
        people = {user for user in User.objects.all() if reviewers.Standing.of(user.pk).may_review(action)}
        assert {user.pk for user in people} == reviewers.reviewer_ids(action)
        found |= {user.username for user in people}
    return found


@pytest.mark.parametrize("seed", range(1, 7))
def test_it_agrees_with_the_gate_on_random_workspaces(desk, admin, seed):
    apply_data(Dice(seed).workspace())
    said, real = said_by_the_review(), {(Right.ROLE, "admin", "admin", None)}
    tools, agents = list(Tool.objects.all()), list(Agent.objects.all())
    for user in User.objects.all():
        for agent, tool in product(agents, tools):
            if not rights.missing_right(user, agent, tool) and outlook(user, agent, tool).usually != [Effect.DENY]:
                real.add((Right.USE, user.username, tool.name, agent.name))
        audited = Visibility(user).audited_ids
        real |= {(Right.AUDIT, user.username, tool.name, None) for tool in tools if tool.pk in audited}
        real |= {(Right.READ, user.username, each.name, None) for each in readable_collections(user)}
        for agent in rights.usable_agents(user):
            real.add((Right.CHAT, user.username, agent.name, None))
            searched = readable_collections(user).filter(agents=agent)
            real |= {(Right.READ, user.username, each.name, agent.name) for each in searched}
            real |= {(Right.START, user.username, each.name, agent.name) for each in usable_playbooks(user, agent)}
    assert {each for each in said if each[0] not in (Right.REVIEW, Right.ESCALATION)} == real
    assert Counter(each[0] for each in said)[Right.USE] > 0
    for tool in tools:
        first, later = (
            {who for right, who, name, _ in said if (right, name) == (wanted, tool.name)}
            for wanted in (Right.REVIEW, Right.ESCALATION)
        )
        assert (first, first | later) == (eligible(tool, escalated=False), eligible(tool, escalated=True)), tool


def address(subject):
    kind = {User: "users", Group: "groups", Tool: "tools"}[type(subject)]
    return f"/admin/access/{kind}/{subject.pk}/"


def rows(site, subject, **query):
    page = lxml.html.fromstring(site.client.get(address(subject), query).text)
    return [" ".join(" ".join(row.itertext()).split()) for row in page.xpath("//tbody/tr")]


def exported(site, url):
    async def gather(response):
        return b"".join([chunk async for chunk in response.streaming_content])

    return list(csv.DictReader(io.StringIO(async_to_sync(gather)(site.client.get(url)).decode("utf-8-sig"))))


def test_a_line_says_through_which_agent_why_and_under_which_conditions(site, desk):
    desk.rule("large refunds", tool="refund_order", when="args.amount_cents > 50000", effect="review", quorum=2)
    desk.rule("finance only", tool="refund_order", groups="finance", effect="confirm")
    desk.limit("daily refunds", tool="refund_order", window="1d", max=5)
    apply_text("agents: [{name: desk, stage: with_approval, used_by: [support, 'user:requester']}]")
    stops.turn_on(scope="tool", name="refund_order", reason="Stocktaking.", actor=None)
    [line] = rows(site, desk.requester, q="refund")
    assert "Desk Has the tool through the group support. Has the agent Desk through the group support and dir" in line
    for words in ("Needs a review", "Stocktaking.", "With approval", "Large refunds", "$500.00", "Daily refunds"):
        assert words.lower() in line.lower()
    assert "Finance only" not in line


def test_it_names_the_rule_that_makes_someone_a_reviewer_or_an_escalation_target(site, desk, make_user):
    lawyer, lead = make_user("lawyer", "legal"), make_user("lead", "leads")
    desk.rule("contracts", tool="refund_order", effect="review", reviewed_by="legal", escalate_to="leads")
    assert "a vote under the rule “contracts” through the group legal" in rows(site, lawyer, tab="review")[0]
    assert "a vote under the rule “contracts” through the group leads" in rows(site, lead, tab="escalation")[0]
    assert "Rules send every review of it to other groups" in rows(site, desk.reviewer, tab="cannot")[0]


@pytest.mark.parametrize(
    ("change", "why_not"),
    [
        ("agents: [{name: desk, used_by: [finance]}]", "Lacks the agent Desk, which comes with finance."),
        ("tools: [{name: get_order, used_by: []}]", "Lacks the tool, which no group has."),
        ("tools: [{name: get_order, enabled: false}]", "The tool Get order is turned off."),
        ("agents: [{name: desk, tools: []}]", "No agent has this tool."),
        ("users: [{username: requester, active: false}]", "Their account is deactivated."),
        ("rules: [{name: shut, groups: support, effect: deny}]", "The rule “shut” denies every call."),
    ],
)
def test_it_says_why_someone_who_holds_half_cannot(site, desk, change, why_not):
    apply_text(change)
    assert why_not in rows(site, desk.requester, tab="cannot", q="get_order")[0]
    assert why_not in rows(site, desk.tool("get_order"), tab="cannot", q="requester")[0]


def test_a_group_that_gives_half_says_how_many_members_have_the_rest(site, desk, make_user):
    make_user("both", "support", "finance")
    desk.grant("use_tool", "get_order", "finance")
    [line] = rows(site, Group.objects.get(name="finance"), tab="cannot")
    assert "Lacks the agent Desk, which comes with support. 1 of its members can" in line


def test_the_export_is_audited_and_safe_in_a_spreadsheet(site, desk, admin):
    User.objects.filter(pk=desk.requester.pk).update(first_name="=1+1")
    desk.rule("large refunds", tool="refund_order", when="args.amount_cents > 50000", effect="review")
    everything = exported(site, "/admin/access/export.csv")
    [refund] = [row for row in everything if (row["username"], row["name"]) == ("requester", "refund_order")]
    assert [refund[key] for key in ("person", "can", "right", "agent")] == ["'=1+1", "yes", "Use", "desk"]
    assert "group support" in refund["why"] and "$500.00" in refund["conditions"]
    assert ("admin", "Admin") in {(row["username"], row["what"]) for row in everything}
    of_tool = exported(site, f"{address(desk.tool('refund_order'))}export.csv")
    assert of_tool == [row for row in everything if row["name"] == "refund_order"]
    of_group = exported(site, f"{address(Group.objects.get(name='finance'))}export.csv")
    assert {(row["group"], row["right"]) for row in of_group} == {("finance", "Review")}
    events = AuditEvent.objects.filter(kind="access.exported", actor_id=admin.pk).order_by("pk")
    assert [event.payload.data["name"] for event in events] == ["everything", "refund_order", "finance"]


def test_many_people_and_tools_are_paged_and_cost_no_more_queries(site, desk):
    def queries():
        counts = []
        for url in ("/admin/access/", address(desk.tool("get_order")), address(desk.requester)):
            site.client.get(url)
            with CaptureQueriesContext(connection) as made:
                site.client.get(url)
            counts.append(len(made))
        return counts

    few, support = queries(), Group.objects.get(name="support")
    support.user_set.add(*User.objects.bulk_create(User(username=f"many{number:03}") for number in range(120)))
    for tool in Tool.objects.bulk_create(Tool(name=f"more{each}", connector=desk.connector) for each in range(30)):
        access.set_grants("use_tool", tool, groups=[support])
    assert queries() == few
    assert [len(rows(site, desk.tool("get_order"), page=number)) for number in (1, 3)] == [50, 21]
    assert "many119" not in site.client.get("/admin/access/").text
    assert "many119" in site.client.get("/admin/access/", {"q": "Many119"}).text


def test_the_pages_of_a_person_a_group_and_a_tool_link_to_it(site, desk):
    subjects = {"users": desk.requester, "groups": Group.objects.get(name="support"), "tools": desk.tool("get_order")}
    for key, subject in subjects.items():
        assert f'href="{address(subject)}"' in site.client.get(site.url(key, str(subject))).text

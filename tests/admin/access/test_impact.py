"""What a change would do is shown before it is saved, and is what then happens."""

import socket

import lxml.html
import pytest
from django.contrib.auth.models import Group
from django.db import connection, connections, transaction

from agentdesk.admin import impact
from agentdesk.admin.impact import Fate, actions, foresee
from agentdesk.core.errors import Forbidden
from agentdesk.core.models import AuditEvent, User
from agentdesk.workspace.applying import apply_data, apply_text
from approvals import gate
from approvals.display import shortages
from approvals.execution import lookout
from approvals.gate.proposals import Proposal
from approvals.models import Action, Agent, Rule
from approvals.policy import reviewers
from connectors.models import Tool
from retrieval.models import Collection
from tests.admin.access.random_workspaces import AGENTS, NAMES, PEOPLE, WRITES, Dice, arguments_for
from tests.admin.access.test_review import said_by_the_review

HTMX = {"HX-Request": "true"}
SAVE = {"impact": ""}


def foreseen(admin, text):
    return foresee(lambda: apply_text(text), admin=admin)


def fates_of(found, action):
    return {fate for fate, rows in found.fates.items() for view, _ in rows if view.action.pk == action.pk}


def outcome(desk, action):
    """What really becomes of it, with everyone who can approving it, and everything then put back."""
    with transaction.atomic():
        for _ in range(30):
            action = lookout.refresh(Action.objects.get(pk=action.pk))
            voted = action.decisions.values("user")
            if action.status == "awaiting_confirmation":
                desk.decide(action)
            elif action.status == "approved":
                desk.execute(action)
            elif action.status == "awaiting_review" and (
                voter := reviewers.possible_reviewers(action).exclude(pk__in=voted).first()
            ):
                desk.decide(action, voter)
            else:
                break
        transaction.set_rollback(True)
    return action.status


REFUNDS = "name: typed, tool: refund_order"


@pytest.mark.parametrize(
    ("change", "fates", "ends"),
    [
        ("tools: [{name: refund_order, description: Reworded., audited_by: [support]}]", set(), "succeeded"),
        (f"rules: [{{{REFUNDS}, when: args.amount_cents > 9000, effect: deny}}]", set(), "succeeded"),
        (f"rules: [{{{REFUNDS}, when: args.amount_cents > 900, effect: deny}}]", {Fate.DENIED}, "denied"),
        (f"limits: [{{{REFUNDS}, sum: args.amount_cents, max: 900, window: 1d}}]", {Fate.DENIED}, "denied"),
        ("tools: [{name: refund_order, used_by: []}]", {Fate.DENIED}, "denied"),
        ("agents: [{name: desk, stage: draft}]", {Fate.DENIED}, "denied"),
        ("users: [{username: requester, groups: []}]", {Fate.DENIED}, "denied"),
        ("users: [{username: requester, active: false}]", {Fate.CANCELLED}, "cancelled"),
        ("tools: [{name: refund_order, requires: []}]", {Fate.STALE}, "stale"),
        ("connectors: [{name: store, auth: {bearer: sample-token}}]", {Fate.STALE}, "stale"),
        ("tools: [{name: get_order, enabled: false}]", {Fate.PAUSED}, "approved"),
        (f"rules: [{{{REFUNDS}, effect: review, quorum: 2}}]", {Fate.NEEDS_MORE}, "succeeded"),
        (f"rules: [{{{REFUNDS}, effect: review, quorum: 3}}]", {Fate.NEEDS_MORE, Fate.STRANDED}, "awaiting_review"),
        ("tools: [{name: refund_order, reviewed_by: []}]", {Fate.STRANDED}, "awaiting_review"),
        ("users: [{username: reviewer, groups: []}]", {Fate.FEWER_REVIEWERS}, "succeeded"),
        (f"rules: [{{{REFUNDS}, effect: confirm}}]", {Fate.NEEDS_REQUESTER}, "succeeded"),
    ],
)
def test_the_prediction_is_what_then_happens(desk, admin, change, fates, ends):
    action = desk.refund(4550)
    assert fates_of(foreseen(admin, change), action) == fates
    apply_text(change)
    assert outcome(desk, action) == ends


@pytest.mark.parametrize("change", ["groups: []", "active: false"])
def test_a_vote_that_would_stop_counting(desk, admin, make_user, change):
    make_user("third_reviewer", "finance")
    desk.rule(tool="refund_order", effect="review", quorum=2)
    action, text = desk.decide(desk.refund()), f"users: [{{username: reviewer, {change}}}]"
    found = foreseen(admin, text)
    assert {fate: rows[0][1] for fate, rows in found.fates.items()} == {
        Fate.LOSES_VOTE: "That of reviewer stops counting."
    }
    apply_text(text)
    assert desk.decide(action, desk.second_reviewer).status == "awaiting_review"


def test_an_approved_action_that_would_go_back_to_review(desk, admin):
    action, text = desk.decide(desk.refund()), "users: [{username: reviewer, groups: []}]"
    assert fates_of(foreseen(admin, text), action) == {Fate.LOSES_VOTE}
    apply_text(text)
    assert desk.execute(action).status == "awaiting_review"


def test_lifting_a_denial_frees_what_waits(desk, admin):
    action = desk.refund()
    desk.rule("shut", tool="refund_order", effect="deny")
    assert fates_of(foreseen(admin, "rules: [{name: shut, enabled: false}]"), action) == {Fate.FREED}


def test_a_request_that_is_built_from_an_attribute_goes_stale_with_it(desk, admin):
    call = desk.definitions["refund_order"]["call"]
    desk.define("refund_order", call={**call, "body": {**call["body"], "till": "user.attributes.till"}})
    apply_text("users: [{username: requester, attributes: {till: 1}}, {username: admin, groups: [finance]}]")
    desk.requester.refresh_from_db()
    action, text = desk.refund(), "users: [{username: requester, attributes: {till: 2}}]"
    assert fates_of(foreseen(admin, text), action) == {Fate.STALE}
    apply_text(text)
    assert outcome(desk, action) == "stale"


def random_change(dice):
    kind = dice.choice(["users", "users", "tools", "agents", "rules", "rules"])
    if kind == "users":
        return {kind: [dice.person(dice.choice(PEOPLE))]}
    if kind == "tools":
        return {kind: [dice.tool(dice.choice(list(WRITES)))]}
    if kind == "agents":
        return {kind: [{**dice.agent(dice.choice(AGENTS)), "tools": list(NAMES)}]}
    return {kind: [dice.rule(f"rule {dice.randrange(4)}")]}


def propose_some(dice):
    allowed = sorted(each for each in said_by_the_review() if each[0] == "use" and each[2] in WRITES)
    for _, username, tool, agent in dice.sample(allowed, min(len(allowed), 3)):
        parties = {"requester": User.objects.get(username=username), "agent": Agent.objects.get(name=agent)}
        arguments = arguments_for(tool, dice.choice(["ORD-1", "ORD-2"]))
        gate.propose(Proposal(**parties, tool=Tool.objects.get(name=tool), arguments=arguments, channel="api"))


def standing():
    """What the console shows of each waiting action, once it has caught up."""
    waiting = map(lookout.refresh, Action.objects.filter(status__startswith="awaiting"))
    return {each: (each.outlook.get("notes", {}), sum(one.lacking for one in shortages.of(each))) for each in waiting}


@pytest.mark.parametrize("seed", range(1, 4))
def test_random_changes_do_what_was_predicted(desk, admin, seed):
    dice, seen = Dice(seed), set()
    apply_data(dice.workspace())
    for _ in range(6):
        propose_some(dice)
        change, had, stood = random_change(dice), said_by_the_review(), standing()
        found = foresee(lambda change=change: apply_data(change), admin=admin)
        assert (said_by_the_review(), standing()) == (had, stood)
        apply_data(change)
        has, stands = said_by_the_review(), standing()
        for shifts, real in ((found.gains, has - had), (found.losses, had - has)):
            count = sum(len(each.people) * len(things) for each in shifts for _, things, _ in each.rights)
            people = {person.username for each in shifts for person in each.people}
            assert (count, people) == (len(real), {each[1] for each in real})
        for action, (notes, lacking) in stood.items():
            fates, (new_notes, new_lacking) = fates_of(found, action), stands.get(action, ({}, 0))
            was_stopped, is_stopped = (bool(each.keys() & {"rights", "rules"}) for each in (notes, new_notes))
            assert (Fate.CANCELLED in fates) == (action not in stands)
            assert (Fate.DENIED in fates) == (is_stopped and not was_stopped)
            assert (Fate.STRANDED in fates) == (new_lacking > lacking)
            seen |= fates
    assert seen


def test_foreseeing_saves_nothing_and_calls_nobody(desk, admin, monkeypatch):
    action, events = desk.refund(), AuditEvent.objects.count()
    hooks = list(connection.run_on_commit)
    monkeypatch.setattr(socket.socket, "send", None)
    monkeypatch.setattr(socket.socket, "sendall", None)
    text = f"rules: [{{{REFUNDS}, effect: review, quorum: 2}}]\nusers: [{{username: reviewer, active: false}}]"
    assert Fate.NEEDS_MORE in fates_of(foreseen(admin, text), action)
    assert (AuditEvent.objects.count(), Rule.objects.count(), connection.run_on_commit) == (events, 0, hooks)


def test_beyond_the_most_that_are_worked_out_the_rest_are_counted(desk, admin, monkeypatch):
    monkeypatch.setattr(impact, "MOST_ACTIONS", 1)
    desk.refund(), desk.refund(order_id="ORD-2")
    found = foreseen(admin, f"rules: [{{{REFUNDS}, when: 'false', effect: deny}}]")
    assert (found.fates, found.unexamined, found.is_serious) == ({}, 1, True)
    assert foreseen(admin, "rules: [{name: other, tool: set_status, effect: confirm}]").unexamined == 0
    assert foreseen(admin, "tools: [{name: refund_order, description: Reworded.}]").is_empty


def test_an_action_that_cannot_be_judged_does_not_keep_a_right_from_being_taken(desk, admin, monkeypatch):
    action = desk.refund()
    monkeypatch.setattr(actions.dry_run, "outlook", None)
    found = foreseen(admin, "tools: [{name: refund_order, used_by: []}]")
    assert (fates_of(found, action), found.losers) == ({Fate.UNSURE}, 1)


class TestATypedChangeTellsNothingOfWhatTheAdminMayNotRead:
    """The order's total is 100000. Each change is tried with a guess below that, and with one above."""

    def shown(self, site, text):
        panels = []
        for guess in ("99999", "100001"):
            page = lxml.html.fromstring(site.client.post("/admin/file/", {"text": text.replace("GUESS", guess)}).text)
            mark = page.xpath("//*[@name='impact']/@value")
            panels.append([*mark, *(each.text_content() for each in page.find_class("impact"))])
        return panels

    OVER = "state.order.total_cents > GUESS"

    @pytest.mark.parametrize(
        "text",
        [
            f"rules: [{{{REFUNDS}, when: {OVER}, effect: deny}}]",
            f"rules: [{{{REFUNDS}, when: {OVER}, effect: review, quorum: 3}}]",
            f"rules: [{{{REFUNDS}, when: '{OVER} ? 1 / 0 > 0 : false', effect: allow}}]",
            f"limits: [{{{REFUNDS}, sum: state.order.total_cents, max: GUESS, window: 1d}}]",
            f"rules: [{{{REFUNDS}, when: {OVER}, effect: deny}}]\nusers: [{{username: admin, groups: [finance]}}]",
        ],
    )
    def test_not_by_a_rule_or_a_limit(self, site, desk, text):
        desk.refund()
        below, above = self.shown(site, text)
        assert below == above and "1 waiting action may be affected" in below[-1]

    def test_not_by_an_attribute_that_a_saved_rule_compares_with(self, site, desk):
        apply_text("users: [{username: requester, attributes: {cap: 500000}}]")
        desk.requester.refresh_from_db()
        desk.rule(tool="refund_order", when="state.order.total_cents > user.attributes.cap", effect="deny")
        desk.refund()
        below, above = self.shown(site, "users: [{username: requester, attributes: {cap: GUESS}}]")
        assert below == above and "may be affected" in below[-1]

    def test_not_of_a_secret_argument(self, site, desk, admin):
        parameters = desk.definitions["refund_order"]["parameters"]
        properties = {**parameters["properties"], "pin": {"type": "string", "writeOnly": True}}
        desk.define("refund_order", parameters={**parameters, "properties": properties})
        assert desk.propose("refund_order", {"order_id": "ORD-1", "amount_cents": 1, "pin": "100000"}).secret_arguments
        admin.groups.add(Group.objects.get(name="finance"))
        below, above = self.shown(site, f"rules: [{{{REFUNDS}, when: int(args.pin) > GUESS, effect: deny}}]")
        assert below == above and "may be affected" in below[-1]

    def test_a_summary_that_holds_state_is_not_shown(self, site, desk):
        desk.define("refund_order", summary="Refund part of {{ state.order.total_cents }}")
        desk.refund()
        panel = self.shown(site, "tools: [{name: refund_order, used_by: []}]")[0][-1]
        assert "ORD-1" in panel and "100000" not in panel

    def test_an_admin_who_may_read_the_record_gets_the_answer(self, site, desk, admin):
        desk.refund()
        admin.groups.add(Group.objects.get(name="finance"))
        below, above = self.shown(site, f"rules: [{{{REFUNDS}, when: {self.OVER}, effect: deny}}]")
        assert "would be denied" in below[-1] and "waiting action" not in above[-1]


def press(client, response, url, words, **options):
    """Send the form of the button that says this, as a browser would."""
    [button] = lxml.html.fromstring(response.text).xpath(f"//main//button[normalize-space() = '{words}']")
    values = {button.get("name"): [button.get("value")]}
    for name, value in next(button.iterancestors("form")).form_values():
        values.setdefault(name, []).append(value.removeprefix("\n").replace("\n", "\r\n"))
    return client.post(url, values, **options)


@pytest.mark.parametrize(
    ("key", "name", "typed", "words"),
    [
        ("tools", "refund_order", {"used_by": []}, "1 person loses rights requester Use: Refund order, through Desk"),
        ("agents", "desk", {"enabled": []}, "would be denied The requester loses the right to it. Refund order"),
        ("users", "reviewer", {"groups": []}, "reviewer Review: Refund order, Set status"),
        ("rules", "the rule", {"quorum": "3"}, "It needs 3 approvals from finance, and only"),
        ("limits", "the limit", {"max": "0"}, "1 waiting action would be denied"),
    ],
)
def test_a_form_holds_a_serious_change_until_it_has_been_seen(site, desk, key, name, typed, words):
    desk.rule(tool="refund_order", effect="review"), desk.limit(window="1d", max=5), desk.refund()
    url, before = site.url(key, name), site.saved(key, name)
    live = site.submit(url, {**typed, "preview_impact": "yes"}, headers=HTMX)
    held = site.submit(url, {**typed, **SAVE})
    assert words in " ".join(lxml.html.fromstring(live.text).text_content().split())
    assert (held.status_code, words in site.text(held), site.saved(key, name)) == (409, True, before)
    assert press(site.client, held, url, "Save anyway").status_code == 302
    assert site.saved(key, name) != before


@pytest.mark.parametrize("typed", [{"description": "Reworded."}, {"used_by": ["support", "finance"]}])
def test_a_harmless_edit_is_saved_at_once(site, desk, typed):
    desk.refund()
    assert site.submit(site.url("tools", "refund_order"), {**typed, **SAVE}).status_code == 302


def test_a_rename_takes_nothing_from_anyone(desk, admin):
    desk.rule(tool="refund_order", effect="review", reviewed_by="finance")
    desk.refund()
    renames = {"groups": ("finance", "money"), "tools": ("refund_order", "repay"), "agents": ("desk", "counter")}
    data = {key: [{"name": new, "renamed_from": old}] for key, (old, new) in renames.items()}
    found = foresee(lambda: apply_data(data), admin=admin)
    assert (found.gains, found.losses, found.fates) == ([], [], {})


def test_a_rule_says_whom_it_applies_to(desk, admin, make_user):
    make_user("night owl", "support", "night")
    desk.rule("typed", tool="refund_order", effect="review")
    found = foreseen(admin, "rules: [{name: typed, groups: night}]")
    assert [(each.words, [person.username for person in each.people]) for each in found.reaches] == [
        ("The rule “typed” applies to", ["night owl"]),
        ("The rule “typed” stops applying to", ["requester"]),
    ]


def test_it_asks_again_if_more_is_at_stake_than_was_shown(site, desk, make_user):
    url = site.url("tools", "refund_order")
    desk.refund()
    held = site.submit(url, {"used_by": [], **SAVE})
    make_user("newcomer", "support")
    again = press(site.client, held, url, "Save anyway")
    assert (again.status_code, "newcomer" in site.text(again)) == (409, True)
    desk.refund(order_id="ORD-2")  # One more of the same kind must not make a busy tool impossible to change.
    assert press(site.client, again, url, "Save anyway").status_code == 302


def test_pages_that_only_post_ask_first(site, desk):
    desk.with_policy(), desk.rule(tool="refund_order", effect="deny")
    desk.rule(tool="refund_order", effect="review")
    settings = f"/knowledge/collections/{Collection.objects.get().pk}/settings/"
    ladder = f"/autonomy/ladder/agents/{desk.agent.pk}/"

    def baseline(url):
        return lxml.html.fromstring(site.client.get(url).text).xpath("//input[@name='baseline']/@value")

    posts = {
        f"{site.url('groups', 'finance')}members/": {"remove": "reviewer"},
        settings: {"language": "english", "pass_mark": "80", "baseline": baseline(settings)},
        f"/autonomy/rules/{Rule.objects.get().pk}/": {"number": "1"},
        ladder: {"stage": "off", "baseline": baseline("/autonomy/ladder/")[:1]},
    }
    for url, data in posts.items():
        had = said_by_the_review()
        held = site.client.post(url, {**data, **SAVE})
        assert (held.status_code, said_by_the_review()) == (409, had), url
        assert "lose" in site.text(held) and "flash" not in held.text
        assert press(site.client, held, url, "Save anyway", follow=True).text.count("notice flash") == 1
        assert said_by_the_review() < had


def test_deleting_shows_what_it_affects_and_takes_no_second_click(site, desk, make_user):
    make_user("lawyer", "legal")
    desk.rule(tool="refund_order", effect="review", reviewed_by="legal")
    for key, name, words in [
        ("rules", "the rule", "1 person loses rights lawyer Review: Refund order"),
        ("groups", "support", "1 person loses rights requester Use: Get order, Refund order, Set status"),
    ]:
        url = f"{site.url(key, name)}delete/"
        page = site.client.get(url)
        assert words in site.text(page)
        assert site.client.post(url, {"impact": "older"}).status_code == 409
        assert press(site.client, page, url, "Delete").status_code == 302


def test_a_file_is_held_once_and_not_at_all_after_its_difference_was_read(site, desk):
    for first, group in (({"apply": "yes"}, "legal"), ({}, "night")):
        text = f"groups: [{group}]\nusers: [{{username: {'reviewer' if first else 'requester'}, groups: [{group}]}}]"
        shown = site.client.post("/admin/file/", {"text": text, **first, **SAVE})
        assert "1 person loses rights" in site.text(shown) and not Group.objects.filter(name=group).exists()
        assert "1 created, 1 updated" in press(site.client, shown, "/admin/file/", "Apply").text


def test_a_files_hosts_are_not_looked_up_while_its_impact_is_worked_out(site, settings, monkeypatch):
    ours, outside, depths = connections["default"], len(connection.atomic_blocks), set()
    settings.OUTBOUND_ALLOW = ["wiki.test"]

    def look_up(host, port, **_):
        depths.add(len(ours.atomic_blocks))
        return [(None, None, None, "", ("127.0.0.1", port))]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    text = "connectors: [{name: wiki, base_url: 'http://wiki.test'}]"
    assert "1 created" in site.client.post("/admin/file/", {"text": text, "apply": "yes", **SAVE}).text
    assert depths == {outside}


def test_only_an_admin_gets_a_preview(client, desk):
    client.force_login(desk.reviewer)
    url = f"/admin/groups/{Group.objects.get(name='finance').pk}/members/"
    assert client.post(url, {"remove": "reviewer", "preview_impact": "yes"}).status_code == Forbidden.status

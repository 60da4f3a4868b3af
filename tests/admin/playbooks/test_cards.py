"""Building and changing a playbook as cards."""

import json
import random

import pytest

from agentdesk.admin.playbooks import order
from agentdesk.chat.models import Playbook, Schedule
from agentdesk.core.errors import Conflict
from agentdesk.workspace import reading
from agentdesk.workspace.applying import apply_data
from agentdesk.workspace.problems import InvalidWorkspace
from approvals.models import Agent
from tests.admin.playbooks.conftest import Editor
from tests.runs.test_playbooks import LOOK, refund, save, start, status  # noqa: F401
from tests.support.stack import CHECKOUT

CHECK = {"id": "check", "title": "Check", "do": "require", "that": "steps.order.status == 'delivered'"}


def steps():
    return Playbook.objects.get().steps


def ids(page):
    return [step["id"] for step in page.typed("steps")]


def test_an_argument_becomes_an_input_and_later_steps_are_given_it(editor):
    page = editor().fill(name="pay").do("add steps 0 call get_order").do("ask steps 0 argument-order_id")
    page.do("add steps 1 require").type(that="steps.get_order.status == 'delivered'")
    page.do("add steps 2 call refund_order").do("ask steps 2 argument-amount_cents")
    assert page.save()
    playbook = Playbook.objects.get()
    assert playbook.inputs["properties"]["amount_cents"] == {"type": "integer", "minimum": 1, "format": "cents"}
    assert playbook.inputs["required"] == ["order_id", "amount_cents"]
    assert playbook.steps[2] == {
        "id": "refund_order",
        "do": "call",
        "after": ["require"],
        "tool": "refund_order",
        "arguments": {"order_id": "inputs.order_id", "amount_cents": "inputs.amount_cents"},
    }


def test_every_kind_of_step_can_be_built(store, editor):
    store.with_policy()
    Agent.objects.update(options={"hand_over_to": ["finance"]})
    typed = {
        "search": {"query": "refund policy", "collections": ["policies"], "limit": "3"},
        "read": {"document": "refunds.md"},
        "extract": {"text": "{{ steps.read }}", "into": "Days allowed\r\nMood: calm, strict"},
        "compute": {"value": "1 + 2"},
        "compose": {"template": "Mood: {{ steps.extract.mood }}", "using": ["read"]},
        "ask": {"question": "Sure?", "choices": "yes\r\nno"},
        "require": {"that": "steps.ask == 'yes'"},
        "call get_order": {"argument__order_id": "'ORD-1'"},
        "form": {"tool": "set_status"},
        "hand_over": {"reason": "Look at this."},
        "answer": {"text": "{{ steps.compose }}"},
    }
    assert {kind.split()[0] for kind in typed} == order.SPECS.keys() - {"playbook"}
    page = editor().fill(name="all")
    for kind, values in typed.items():
        page.do(f"add steps end {kind}").type(**values)
    assert page.save(), page.cards
    search, _, extract, _, compose, ask, *_ = steps()
    assert (search["limit"], compose["using"], ask["choices"]) == (3, {"read": "steps.read"}, ["yes", "no"])
    assert extract["into"]["properties"]["mood"] == {"type": "string", "title": "Mood", "enum": ["calm", "strict"]}


def test_an_input_is_named_by_its_first_label_and_keeps_that_name(editor):
    page = editor().do("add inputs").type(title="Goodwill amount", kind="amount").do("redraw")
    page.type(title="Credit", required=[]).do("add inputs").type(title="In", kind="choice").do("redraw")
    assert page.type(enum="a\r\nb").do("redraw").typed("inputs") == {
        "type": "object",
        "properties": {
            "goodwill_amount": {"type": "integer", "format": "cents", "title": "Credit"},
            "input_in": {"type": "string", "enum": ["a", "b"], "title": "In"},
        },
        "required": ["input_in"],
    }


def test_a_check_put_above_a_write_stops_it(editor, chat, start, admin):  # noqa: F811
    save(LOOK, status("hold", "a"))
    chat.client.force_login(admin)
    page = editor("tidy_up").do("add steps 1 call get_order").type(argument__order_id="'ORD-2'")
    assert page.do("add steps 2 require").type(that="steps.get_order.status == 'lost'").save()
    assert (start().status, chat.desk.target.ledger) == ("failed", [])


def test_an_optional_input_may_be_left_empty(store, start):  # noqa: F811
    parameters = store.definitions["set_status"]["parameters"]
    store.define(
        "set_status", parameters={**parameters, "properties": {**parameters["properties"], "note": {"type": "string"}}}
    )
    step, inputs = status("hold", "a"), {"properties": {"order": {"type": "string"}, "note": {"type": "string"}}}
    step["arguments"]["note"] = "inputs.note"
    save(step, {"id": "told", "do": "answer", "text": "Held.{{ inputs.note }}"}, inputs=inputs)
    assert start.read(start())["answer"].startswith("Held.\n")
    assert store.target.ledger[0]["body"] == {"status": "a"}


def test_a_step_or_an_input_that_is_used_stays_and_says_why(editor):
    save({**LOOK, "title": "Look"}, CHECK)
    page = editor("tidy_up")
    assert "“Check” uses the result of “Look”, so it has to stay below it" in page.do("up steps 1").cards[1]
    assert "is used by “Check”" in page.do("remove steps 0").cards[0]
    assert "“Order” is used by “Look”" in page.do("remove inputs 0").text()[0]
    assert (ids(page), list(page.typed("inputs")["properties"])) == (["order", "check"], ["order"])


def test_a_step_that_does_not_wait_for_a_check_above_says_so(editor):
    save(LOOK, CHECK, status("hold", "a"))
    page = editor("tidy_up")
    assert "Does not wait for “Check”" in page.cards[2]
    assert "Does not wait" not in page.do("open steps 2").type(after=["check"]).do("close steps 2").cards[2]


def test_changing_a_value_does_not_let_a_write_overtake_a_check(editor):
    save(LOOK, CHECK, status("hold", "a", after="check"), status("next", "b", order="steps.hold.id"))
    page = editor("tidy_up").do("open steps 3").type(argument__order_id="inputs.order").do("redraw")
    assert order.waits(page.typed("steps"))["next"] == {"order", "check", "hold"}


@pytest.mark.parametrize("seed", range(5))
def test_however_cards_are_added_moved_and_removed_they_run_in_the_order_shown(store, seed):
    dice, plan = random.Random(seed), []
    for number in range(60):
        place = dice.randrange(len(plan) + 1)
        used = f"steps.{dice.choice(plan[:place])['id']}" if place and dice.random() < 0.3 else "'x'"
        new = dice.choice([{**CHECK, "that": used}, status("", "a", order=used), {**LOOK, "arguments": {"a": used}}])
        try:
            if (move := dice.random()) < 0.5 or place >= len(plan) - 1:
                order.add(plan, place, {**new, "id": f"s{number}"})
            else:
                (order.swap if move < 0.85 else order.remove)(plan, place)
        except Conflict:
            continue
        waits = order.waits(plan)
        for at, step in enumerate(plan):
            above = {each["id"] for each in plan[:at]}
            assert {*order.after(step), *order.uses(step, "steps")} <= above
            assert {each["id"] for each in plan[:at] if order.holds_up(each) or order.holds_up(step)} <= waits[
                step["id"]
            ]


def test_errors_are_on_their_cards_and_nothing_typed_is_lost(editor):
    save(LOOK, CHECK, refund())
    page = editor("tidy_up").fill(description="Mine.").do("open steps 1").type(that="steps.order.state == 'x'")
    page.do("open steps 2").type(argument__amount_cents="", title="Pay back")
    assert not page.save()
    assert "Fill this in." in page.cards[2]
    assert not page.type(argument__amount_cents="5").save()
    assert "has no field state" in page.cards[1]
    assert (page.values["open"], page.values["description"]) == (["steps-1", "steps-2"], ["Mine."])
    assert page.fill(**{"steps-1-that": "true"}).save()
    assert steps()[2]["title"] == "Pay back"


@pytest.mark.parametrize("added", ["inputs", "steps end answer", "steps end extract", "steps end form"])
def test_an_unfinished_card_is_not_saved(editor, added):
    save(LOOK)
    page = editor("tidy_up").do(f"add {added}").do("open steps 0")
    assert "Fill this in." not in page.html
    assert (page.save(), "Fill this in." in page.html) == (False, True)


def test_an_amount_that_cannot_be_read_stays_on_its_card(editor):
    save(LOOK, refund())
    kind = {"kind": "money", "currency": "USD", "minor": True, "whole": True}
    draft = "#draft " + json.dumps({"type": kind, "terms": [{"text": "ten-ish"}]})
    page = editor("tidy_up").do("open steps 1").type(argument__amount_cents=draft).do("open steps 0")
    assert page.values["steps-1-argument-amount_cents"] == [draft]
    assert not page.save()
    assert page.type(argument__amount_cents=draft.replace("ten-ish", "$10.50")).save()
    assert steps()[1]["arguments"]["amount_cents"] == "1050"


@pytest.mark.parametrize(
    "step",
    [
        {**CHECK, "that": "steps.order.total > 5"},
        {"id": "each", "do": "compute", "for_each": "steps.order.refunds", "value": "item.amount"},
        {"id": "told", "do": "answer", "text": "{{ steps.order.refunds[0].amount }}"},
    ],
)
def test_a_field_that_a_reply_lacks_is_refused_in_a_file_too(store, step):
    with pytest.raises(InvalidWorkspace, match=r"has no field .* Did you mean `(total|amount)_cents`"):
        save(LOOK, step)


@pytest.mark.parametrize(
    ("picked", "cron", "words"),
    [
        ({"repeat": "daily"}, "30 7 * * *", "Every day at 07:30"),
        ({"repeat": "weekdays"}, "30 7 * * 1-5", "Every weekday at 07:30"),
        ({"repeat": "weekly", "weekday": "0"}, "30 7 * * 0", "Every Sunday at 07:30"),
        ({"repeat": "monthly", "day": "L"}, "30 7 L * *", "The last day of every month at 07:30"),
        ({"repeat": "cron", "cron": "*/5 * * * *"}, "*/5 * * * *", "By cron: */5 * * * *"),
    ],
)
def test_a_schedule_is_picked(editor, picked, cron, words):
    save(LOOK)
    page = editor("tidy_up").do("add schedules end Europe/Berlin").type(repeat=picked["repeat"], time="07:30")
    assert not page.do("redraw").type(**picked).save()
    assert page.text()[0].count("Fill this in.") == 2
    assert page.type(**{"as": "requester", "input-order": "ORD-2"}).save()
    saved = Schedule.objects.values_list("cron", "timezone", "user__username", "inputs").get()
    assert saved == (cron, "Europe/Berlin", "requester", {"order": "ORD-2"})
    assert words in editor("tidy_up").text()[0]


def open_each_card(page):
    for key in ("inputs", "steps", "schedules"):
        for place in range(len(page.page.xpath(f"//ol[contains(@class, '{key}-cards')]/li"))):
            assert page.do(f"open {key} {place}").values["open"] == [f"{key}-{place}"]
        page.do(f"yaml {key}").do(f"yaml {key}")
    return page


def test_every_playbook_of_the_demo_survives_being_opened_and_saved(site, desk):
    demo = reading.read((CHECKOUT / "agentdesk/demo/workspace.yaml").read_text()).data
    demo["connectors"] = [
        {"name": each["name"], "kind": "http", "base_url": desk.target.url} for each in demo["connectors"]
    ]
    apply_data(demo)
    for written in demo["playbooks"]:
        before = site.saved("playbooks", written["name"])
        page = Editor(site.client, site.url("playbooks", written["name"]))
        assert len(page.cards) == len(written["steps"])
        assert open_each_card(page).save()
        assert json.dumps(site.saved("playbooks", written["name"])) == json.dumps(before)


def test_what_the_cards_cannot_show_stays_unharmed(editor, site):
    shape = {"type": "object", "properties": {"a": {"$ref": "#/$defs/code"}}}
    inputs = {
        "$defs": {"code": {"type": "string"}},
        "properties": {"order": {"type": "string", "pattern": "^O"}, "x": shape},
    }
    odd = [
        {"id": "plain", "do": "call", "tool": "get_order", "arguments": {"order_id": "ORD 1"}, "verbatim": True},
        {"id": "list", "do": "compute", "value": {"a": [1, "2 + 2", None], "b": True}},
        {"id": "told", "do": "answer", "text": " Two\n\nlines \n", "citations": [4]},
    ]
    schedule = {"cron": "0 9 1,15 * *", "as": "requester", "inputs": {"x": {"a": "b"}}}
    save(*odd, inputs=inputs, schedules=[schedule])
    before, page = site.saved("playbooks", "tidy_up"), open_each_card(editor("tidy_up"))
    assert page.do("open steps 1").type(title="List").do("open inputs 0").type(title="Order number").save()
    before["steps"][1]["title"], before["inputs"]["properties"]["order"]["title"] = "List", "Order number"
    assert site.saved("playbooks", "tidy_up") == before


@pytest.mark.parametrize("text", ["- {id: a, do: call, tool: [x]}", "a: [", "5", "- 5", "- {id: a, do: nothing}"])
def test_yaml_that_is_no_playbook_stays_as_it_was_typed(editor, text):
    page = editor().fill(name="odd").do("yaml steps").fill(steps=text, inputs=text, schedules=text).do("yaml steps")
    assert (page.values["steps"], page.values["yaml"]) == (
        [text],
        ["inputs", "steps", "schedules"][: len(page.values["yaml"])],
    )
    assert not page.do("remove steps 0").do("try").save()
    assert page.values["steps"] == [text]


def test_two_admins_changes_to_different_steps_are_both_kept(editor):
    save(LOOK, CHECK, refund(after="check"))
    first, second = editor("tidy_up"), editor("tidy_up").do("open steps 2").type(argument__amount_cents="7")
    assert first.do("add steps 2 ask").type(question="Sure?").save()
    assert second.do("open steps 0").type(title="Look").save()
    look, _, ask, pay = steps()
    assert (look["title"], ask["question"], pay["arguments"]["amount_cents"]) == ("Look", "Sure?", "7")
    assert "ask" in pay["after"]


def test_two_admins_who_change_one_value_are_asked_in_words(editor):
    save(LOOK, refund())
    first, second = (editor("tidy_up").do("open steps 1") for _ in range(2))
    assert first.type(argument__amount_cents="700").save()
    assert not second.type(argument__amount_cents="900").do("close steps 1").save()
    theirs, mine = second.text("//fieldset[legend='Steps']/label")
    assert ("Amount: $7.00" in theirs, "Amount: $9.00" in mine) == (True, True)
    assert steps()[1]["arguments"]["amount_cents"] == "700"
    assert second.fill(**{"keep-steps": second.page.xpath("//input[@name='keep-steps']/@value")[1]}).save()
    assert steps()[1]["arguments"]["amount_cents"] == "900"

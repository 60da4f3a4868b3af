"""What the guided planner quotes comes with its conditions, and with no other case's."""

import pytest

from agentdesk.core.templatetags.ui import markdown
from retrieval.models import Collection
from tests.support.documents import add_document

pytestmark = pytest.mark.usefixtures("store")

PERKS = [f"Lounge number {number} is open to them on the day of travel, before and after." for number in range(14)]


def baggage(indent):
    def case(tier, bags):
        lines = [*PERKS, f"The free checked bag allowance is {bags} bags."]
        return f"{'- ' * bool(indent)}If the customer is a {tier} member:\n" + "".join(
            f"{indent}- {line}\n" for line in lines
        )

    return f"# Baggage\n\n{case('gold', 'four')}\n{case('regular', 'two')}"


def add(name, text):
    add_document(collection=Collection.objects.get(name="policies"), name=name, content=text.encode(), actor=None)


@pytest.mark.parametrize(("name", "indent"), [("bags.md", "  "), ("bags.md", ""), ("bags.txt", "  "), ("bags.txt", "")])
@pytest.mark.parametrize(("tier", "right", "wrong"), [("regular", "two", "four"), ("gold", "four", "two")])
def test_a_member_is_told_the_allowance_of_their_own_tier(ask, name, indent, tier, right, wrong):
    add(name, baggage(indent))

    first = ask(f"What is the free checked bag allowance for a {tier} member?").answer.partition("[1]")[0]

    assert f"If the customer is a {tier} member:" in first
    assert (f"{right} bags" in first, f"{wrong} bags" in first) == (True, False)


def test_the_chat_shows_each_item_under_its_own_condition(ask):
    add(
        "bags.md", "If the customer is a gold member:\n- Checked bags are free.\n\nOtherwise:\n- Checked bags cost $30."
    )

    shown = "".join(markdown(ask("What do checked bags cost?").answer).split("\n"))

    assert "gold member:</p><ul><li>Checked bags are free.</li></ul><p>Otherwise:</p><ul><li>Checked bags cost" in shown


def test_a_summary_keeps_the_conditions_of_its_sentences(ask):
    add("bags.md", baggage("  "))

    lines = ask("Compare bags.md and refunds.md").answer.splitlines()

    assert "- If the customer is a gold member: › Lounge number 0 is open" in "\n".join(lines)
    assert all("If the customer is a" in line for line in lines if "Lounge" in line)

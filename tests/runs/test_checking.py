import pytest

from agentdesk.planning.model_planner.answers import claims_an_action
from agentdesk.runs.answering import check

PASSAGES = {7: "Refunds are allowed for 30 days, up to $1,250.00. Two reviewers must agree.", 8: "Shipping costs 4.90."}


@pytest.mark.parametrize(
    ("text", "flagged"),
    [
        ("You have 30 days, and up to $1250 [1].", None),
        ("1. It takes 2 reviewers. [1]\n2. Shipping is 4.9 [2]", None),
        ("It says “refunds are **allowed** … up to $1,250.00” [1].", None),
        ("Your $45.50 is within the 30 days [1].", None),
        ("There are 99 orders. You have 30 days [1].", None),
        ("You have 60 days. [1]", "60"),
        ("Shipping costs 4.90 [1].", "4.90"),
        ('It says "refunds are always allowed. No exceptions" [1].', "always allowed"),
    ],
)
def test_quotes_and_figures_are_held_to_the_passage_they_cite(text, flagged):
    flags = check(text, [7, 8], passages=PASSAGES, known=["amount_cents: 4550"]).flags
    assert [flagged in flag for flag in flags] == ([True] if flagged else [])


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        ("I've refunded the order.", True),
        ("The refund has been processed.", True),
        ("I checked the order, and it has been delivered.", False),
        ("Done! It is on its way.", True),
        ("The refund was successful.", True),
        ("I need the order number.", False),
    ],
)
def test_a_claim_to_have_acted_is_noticed(text, claims):
    assert claims_an_action(text) is claims

"""Requests that give no ids, on the retail example and the benchmark's own data."""

import pytest

from agentdesk.core.models import User
from agentdesk.planning.planner import plan
from agentdesk.planning.plans import Situation
from approvals.models import Agent
from tests.retail.conftest import running_store, store_server, workspace  # noqa: F401

KEYBOARD = {"order_id": "#W2378156", "item_ids": ["1151293680"]}


@pytest.mark.django_db
@pytest.mark.usefixtures("workspace")
@pytest.mark.parametrize(
    ("message", "tool", "arguments"),
    [
        ("return my keyboard", "return_delivered_order_items", KEYBOARD),
        ("I want to return the black keyboard", "return_delivered_order_items", KEYBOARD),
        (
            "Return the keyboard and the vacuum from W2378156 to my credit card",
            "return_delivered_order_items",
            {**KEYBOARD, "item_ids": ["4602305039", "1151293680"], "payment_method_id": "credit_card_9513926"},
        ),
        (
            "Exchange my keyboard for a clicky full size one with white backlight",
            "exchange_delivered_order_items",
            {**KEYBOARD, "new_item_ids": ["6342039236"]},
        ),
        (
            "Cancel the espresso machine, I ordered it by mistake",
            "cancel_pending_order",
            {"order_id": "#W4776164", "reason": "ordered by mistake"},
        ),
        (
            "I want to exchange my mechanical keyboard and my smart thermostat",
            "exchange_delivered_order_items",
            {**KEYBOARD, "item_ids": ["1151293680", "4983901480"]},
        ),
        ("exchange the keyboard for a clicky one with no backlight", "exchange_delivered_order_items", KEYBOARD),
        ("cancel w6247578", "cancel_pending_order", {"order_id": "#W6247578"}),
        ("cancel my t-shirt order", "cancel_pending_order", {}),
    ],
)
def test_the_form_has_what_the_message_names(message, tool, arguments):
    user, agent = User.objects.get(username="yusuf_rossi_9620"), Agent.objects.get(name="shop")

    form = plan(Situation(user=user, agent=agent, message=message)).steps[-1]

    assert (form.do, getattr(form, "tool", ""), getattr(form, "arguments", {})) == ("form", tool, arguments)

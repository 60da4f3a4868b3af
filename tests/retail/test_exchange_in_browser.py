"""The benchmark's first task, done by its customer with no model, and with no id typed or read."""

import pytest
from playwright.sync_api import expect

from tests.journeys.chatting import expect_status, start_chat, submit_form
from tests.retail.conftest import WORKSPACE
from tests.support.browser import sign_in
from tests.support.stack import Stack

pytestmark = pytest.mark.integration

SUMMARY = (
    "Exchange the Mechanical Keyboard (backlight: RGB to none, switch type: linear to clicky) and the Smart Thermostat "
    "(compatibility: Apple HomeKit to Google Assistant); $16.63 back to the credit card"
)


def test_a_customer_exchanges_two_items_of_a_delivered_order(running_store, shared_data, gold, open_page, tmp_path):
    (tmp_path / "users.yaml").write_text(
        "users: [{username: customer, groups: [customers], attributes: {customer_id: yusuf_rossi_9620}}]"
    )
    with Stack(env={"RETAIL_URL": running_store.url}) as stack:
        stack.run("apply", WORKSPACE)
        stack.run("apply", tmp_path / "users.yaml")
        stack.run("ingest", shared_data / "retail/policy.md", "--collection", "retail policy")
        page = sign_in(open_page(stack.url), "customer", stack.set_password("customer"))

        form = start_chat(page, "I want to exchange my mechanical keyboard and my smart thermostat").locator(
            "form.offer"
        )
        expect(form.get_by_label("Order").locator("option:checked")).to_contain_text("Smart Thermostat")
        old, new = (form.get_by_role("group", name=name, exact=True) for name in ("Items", "New items"))
        expect(old.get_by_role("checkbox", checked=True)).to_have_count(2)
        new.get_by_label("Keyboard (backlight: none, size: full size, switch type: clicky)").check()
        new.get_by_label("Thermostat (color: black, compatibility: Google Assistant)").check()
        form.get_by_label("Payment method").select_option(label="credit card 2478")
        assert running_store.writes == []
        expect_status(submit_form(page, SUMMARY), "succeeded")

    wanted = next(arguments for name, _, arguments in gold if name == "0_4")
    order = running_store.orders[wanted["order_id"]]
    assert running_store.writes == [(wanted["order_id"], "exchange")]
    assert (order["exchange_items"], order["exchange_new_items"]) == (wanted["item_ids"], wanted["new_item_ids"])
    assert (order["exchange_payment_method_id"], order["exchange_price_difference"]) == (
        wanted["payment_method_id"],
        -16.63,
    )

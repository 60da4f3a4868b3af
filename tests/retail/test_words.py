"""What people read: the pickers, and the page that explains the workspace."""

import re

from ruamel.yaml import YAML

from approvals.forms import pickers
from tests.retail.conftest import WORKSPACE
from tests.retail.generating import EXCHANGE
from tests.support.proposing import proposal


def test_each_picker_opens_once_the_one_before_it_is_filled(store):
    def offered(**filled):
        return pickers.pickers(proposal("yusuf_rossi_9620", "shop", EXCHANGE, filled))

    def labels(picker):
        return {option.value: option.label for option in picker.options}

    assert {store.orders[order]["status"] for order in labels(offered()["order_id"])} == {"delivered"}
    assert offered()["item_ids"].waiting_for == ("order_id",)

    keyboard = labels(offered(order_id="#W2378156")["item_ids"])["1151293680"]
    assert keyboard == "Mechanical Keyboard (backlight: RGB, size: full size, switch type: linear), $272.33"

    keyboards = store.products["1656367028"]["variants"]
    offered = labels(offered(order_id="#W2378156", item_ids=["1151293680"])["new_item_ids"])
    assert offered.keys() == {name for name, variant in keyboards.items() if variant["available"]} - {"1151293680"}


def test_a_picker_shows_nothing_of_another_customers_order(store):
    picker = pickers.pickers(proposal("noah_brown_6181", "shop", EXCHANGE, {"order_id": "#W2378156"}))["item_ids"]

    assert (picker.options, picker.error) == ((), "There is no such order on this customer's account.")


def test_the_walkthrough_quotes_the_workspace_and_the_policy(shared_data):
    page = (WORKSPACE.parents[1] / "how-to/write-a-policy.md").read_text(encoding="utf-8")
    workspace = YAML(typ="safe").load(WORKSPACE)
    blocks = [YAML(typ="safe").load(block) for block in re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)]
    quoted = [check for block in blocks if "requires" in block for check in block["requires"]]
    exchange = next(tool for tool in workspace["tools"] if tool["name"] == EXCHANGE)
    sentences = re.findall(r"^> (?!Exchange the|\()(.*)", page, re.MULTILINE)
    policy = (shared_data / "retail/policy.md").read_text(encoding="utf-8")

    assert quoted and all(check in exchange["requires"] for check in quoted)
    assert sentences and all(part.strip() in policy for sentence in sentences for part in sentence.split("[...]"))

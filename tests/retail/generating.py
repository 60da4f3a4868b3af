"""Requests generated from db.json: ones that the policy allows, and for each of its rules, ones that break only it."""

from dataclasses import dataclass, replace

CANCEL, ADDRESS, PAYMENT = "cancel_pending_order", "modify_pending_order_address", "modify_pending_order_payment"
MODIFY, EXCHANGE = "modify_pending_order_items", "exchange_delivered_order_items"
RETURN = "return_delivered_order_items"
NEEDED_STATUS = dict.fromkeys([CANCEL, ADDRESS, PAYMENT, MODIFY], "pending") | dict.fromkeys(
    [EXCHANGE, RETURN], "delivered"
)
NEW_ADDRESS = {"address1": "1 Example Road", "city": "Austin", "state": "TX", "country": "USA", "zip": "78701"}


@dataclass(frozen=True)
class Request:
    tool: str
    arguments: dict
    store: object
    order: dict

    def but(self, **arguments):
        return replace(self, arguments={**self.arguments, **arguments})

    @property
    def customer(self):
        return self.order["user_id"]

    @property
    def item(self):
        return self.order["items"][0]

    @property
    def paid(self):
        return self.order["payment_history"][0]

    def methods(self, *, gift):
        methods = self.store.users[self.customer]["payment_methods"].values()
        return [method for method in methods if (method["source"] == "gift_card") == gift]

    def other_cards(self):
        return [card["id"] for card in self.methods(gift=False) if card["id"] != self.paid["payment_method_id"]]

    def variants(self, *, available):
        variants = self.store.products[self.item["product_id"]]["variants"].values()
        return [each for each in variants if each["available"] == available and each["item_id"] != self.item["item_id"]]


def requests(store, tool, *, right_status=True):
    """For each order that has one, a request that the policy allows, or that only the order's status forbids."""
    for order in store.orders.values():
        if (order["status"] == NEEDED_STATUS[tool]) == right_status:
            empty = Request(tool, {"order_id": order["order_id"]}, store, order)
            yield from [empty.but(**arguments) for arguments in _allowed_arguments(empty)][:1]


def _allowed_arguments(request):
    items = {"item_ids": [request.item["item_id"]]}
    swaps = [
        {**items, "new_item_ids": [variant["item_id"]], "payment_method_id": card["id"]}
        for variant in request.variants(available=True)
        for card in request.methods(gift=False)
    ]
    return {
        CANCEL: [{"reason": "no longer needed"}],
        ADDRESS: [NEW_ADDRESS],
        PAYMENT: [{"payment_method_id": card} for card in request.other_cards()],
        RETURN: [{**items, "payment_method_id": request.paid["payment_method_id"]}],
    }.get(request.tool, swaps)


def _foreign_item(request):
    products = {item["product_id"] for item in request.order["items"]}
    product = next(each for name, each in request.store.products.items() if name not in products)
    return next(name for name, variant in product["variants"].items() if variant["available"])


def _foreign_method(request):
    user = next(each for name, each in request.store.users.items() if name != request.customer)
    return [request.but(payment_method_id=method) for method in user["payment_methods"]]


def _once_too_often(request):
    count = 1 + [item["item_id"] for item in request.order["items"]].count(request.item["item_id"])
    return [request.but(**{name: ids * count for name, ids in request.arguments.items() if name.endswith("item_ids")})]


def _dearer_than_the_gift_card(request):
    return [
        request.but(new_item_ids=[variant["item_id"]], payment_method_id=card["id"])
        for card in request.methods(gift=True)
        for variant in request.variants(available=True)
        if round(variant["price"] - request.item["price"], 2) > card["balance"]
    ]


def _gift_card_below_the_total(request):
    cards = [card for card in request.methods(gift=True) if card["id"] != request.paid["payment_method_id"]]
    return [request.but(payment_method_id=card["id"]) for card in cards if card["balance"] < request.paid["amount"]]


SWAPS = [MODIFY, EXCHANGE]
# The words that name a rule, the tools that it governs, and how to turn an allowed request into violations of it.
RULES = [
    ("“no longer needed” or “ordered by mistake”", [CANCEL], lambda r: [r.but(reason="found it cheaper")]),
    ("one of the customer's own", [PAYMENT, *SWAPS, RETURN], _foreign_method),
    ("differ from the original", [PAYMENT], lambda r: [r.but(payment_method_id=r.paid["payment_method_id"])]),
    ("gift card must cover the total", [PAYMENT], _gift_card_below_the_total),
    ("must be in the order", [*SWAPS, RETURN], lambda r: [r.but(item_ids=[_foreign_item(r)])]),
    ("as many times as it is named", [*SWAPS, RETURN], _once_too_often),
    ("one new item for each", SWAPS, lambda r: [r.but(new_item_ids=r.arguments["new_item_ids"] * 2)]),
    ("same product", SWAPS, lambda r: [r.but(new_item_ids=[_foreign_item(r)])]),
    ("different option", SWAPS, lambda r: [r.but(new_item_ids=r.arguments["item_ids"])]),
    ("be available", SWAPS, lambda r: [r.but(new_item_ids=[v["item_id"]]) for v in r.variants(available=False)]),
    ("gift card must cover the price difference", SWAPS, _dearer_than_the_gift_card),
    (
        "original payment method or to a gift card",
        [RETURN],
        lambda r: [r.but(payment_method_id=c) for c in r.other_cards()],
    ),
]

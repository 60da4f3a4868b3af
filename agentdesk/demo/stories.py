"""What happens in the sample history. Each story makes up a record of its own, and asks for changes to it."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

from agentdesk.demo.store import sample
from agentdesk.demo.store.sample import Record


@dataclass(frozen=True)
class Request:
    tool: str
    arguments: dict[str, Any]
    words: str
    fate: str = "approved"
    """Or: questioned, edited, rejected, overtaken, expired, withdrawn. The gate and the store may still refuse it."""


@dataclass(frozen=True)
class Story:
    records: dict[str, Record]
    """By kind. The first is the one that it is about."""
    requests: list[Request]


_SMALL = [
    "express delivery came a day late",
    "a discount code was not applied",
    "the fixings were missing",
    "it has a scratch, and they are keeping it",
    "delivery was charged twice",
]
_LARGE = ["it arrived broken", "the parcel was lost", "it was returned unused", "the wrong colour was sent"]
_MISHAPS = {"overtaken": 3, "expired": 2, "withdrawn": 2}


def _fate(rng: Random, **weights: int) -> str:
    weights = {**_MISHAPS, **weights}
    return rng.choices([*weights, "approved"], [*weights.values(), 100 - sum(weights.values())])[0]


def _order(rng: Random, number: int, customer: Record, status: str) -> Record:
    quantity = rng.choice([1, 1, 1, 2, 2, 3])
    return sample.sample_order(f"ORD-{2300 + number}", customer, status, product=rng.randrange(7), quantity=quantity)


def _refund(order: Record, cents: int, why: str, fate: str) -> Story:
    arguments = {"order_id": order["id"], "amount_cents": cents, "reason": why.capitalize()}
    words = f"Refund ${cents / 100:,.2f} on {order['id']}, {why}"
    return Story({"order": order}, [Request("refund_order", arguments, words, fate)])


def small_refund(rng: Random, number: int, customer: Record) -> Story:
    """Nobody objects to these, so the autonomy pages have something to recommend."""
    cents = rng.choice([495, 795, 1000, 1295, 1500, 1999, 2500, 3000, rng.randint(600, 4500), rng.randint(600, 4500)])
    return _refund(_order(rng, number, customer, "delivered"), cents, rng.choice(_SMALL), _fate(rng))


def item_refund(rng: Random, number: int, customer: Record) -> Story:
    order = _order(rng, number, customer, "delivered")
    cents = order["items"][0]["price_cents"]
    if rng.random() < 0.08:  # Part of it has been refunded already, so the gate denies the rest.
        order["refunded_cents"] = order["total_cents"] - cents // 2
    objections = {"rejected": 18, "edited": 7, "questioned": 12} if cents > 5000 else {}
    return _refund(order, cents, rng.choice(_LARGE), _fate(rng, overtaken=8, **objections))


def hold(rng: Random, number: int, customer: Record) -> Story:
    order = _order(rng, number, customer, "processing")
    name, why = order["id"], rng.choice(["they are closed this week", "the card was declined", "they may add to it"])
    held = Request("hold_order", {"order_id": name}, f"Put {name} on hold, {why}")
    if rng.random() < 0.8:
        return Story({"order": order}, [held, Request("release_order", {"order_id": name}, f"Release {name}")])
    words = f"Cancel {name}, they no longer want it"
    return Story({"order": order}, [held, Request("cancel_order", {"order_id": name}, words, _fate(rng, rejected=8))])


def new_address(rng: Random, number: int, customer: Record) -> Story:
    order = _order(rng, number, customer, "processing")
    arguments = {"order_id": order["id"], "address": f"{rng.randint(2, 90)} Example Lane, Sampletown"}
    words = f"Send {order['id']} to {arguments['address']}"
    return Story({"order": order}, [Request("change_address", arguments, words, _fate(rng))])


def payment(rng: Random, number: int, customer: Record) -> Story:
    """One supplier's bank account is closed, so the store refuses those."""
    cents, supplier = round(rng.lognormvariate(11.6, 0.9), -2), rng.choice(["SUP-1", "SUP-2"] * 3 + ["SUP-3"])
    invoice = {**sample.sample_invoice(7000 + number, supplier, int(cents)), "status": "matched"}
    purchase = sample.sample_purchase_order(7000 + number, supplier, int(cents), True)
    arguments = {"invoice_id": invoice["id"], "amount_cents": invoice["amount_cents"]}
    request = Request("pay_invoice", arguments, f"Pay {invoice['id']}", _fate(rng, overtaken=0, rejected=6))
    return Story({"invoice": invoice, "purchase_order": purchase}, [request])


# How many of each there are. A slice of a tool needs some 135 flawless decisions before it is recommended.
STORIES: dict[Callable[[Random, int, Record], Story], int] = {
    small_refund: 160,
    item_refund: 90,
    hold: 145,
    new_address: 35,
    payment: 45,
}

"""Orders and their refunds."""

from typing import Annotated, Literal

from pydantic import Field

from agentdesk.demo.store.database import now
from agentdesk.demo.store.operations import Call, Cents, Fields, Operations, Referenced, Text, add_part, require
from agentdesk.demo.store.sample import Record

operation = Operations()

Status = Literal["processing", "on_hold", "shipped", "delivered", "cancelled"]
_NOT_SHIPPED = ("processing", "on_hold")


class OrderQuery(Fields):
    customer_id: str | None = None
    status: Status | None = None


class OrderChange(Fields):
    status: Literal["processing", "on_hold"] | None = None
    address: Text | None = None


class NewRefund(Referenced):
    amount_cents: Annotated[Cents, Field(ge=1)]
    reason: str = ""


class NewReturn(NewRefund):
    item: Text
    """Its name in the order."""
    quantity: Annotated[int, Field(ge=1)] = 1


class Cancellation(Referenced):
    reason: str = ""


@operation("GET", "/orders")
def list_orders(call: Call, fields: OrderQuery) -> list[Record]:
    """List orders."""
    return call.database.find("order", **fields.model_dump())


@operation("GET", "/orders/{order_id}")
def get_order(call: Call, fields: Fields) -> Record:
    """Look up one order."""
    return call.record


@operation("PATCH", "/orders/{order_id}")
def update_order(call: Call, fields: OrderChange) -> Record:
    """Hold, release or redirect an order that has not shipped."""
    require(call.record["status"] in _NOT_SHIPPED, f"The order is already {call.record['status']}.")
    call.record.update(fields.model_dump(exclude_none=True))
    return call.record


@operation("GET", "/orders/{order_id}/refunds")
def list_refunds(call: Call, fields: Fields) -> list[Record]:
    """List an order's refunds."""
    return list(call.record["refunds"])


@operation("POST", "/orders/{order_id}/refunds", 201)
def refund_order(call: Call, fields: NewRefund) -> Record:
    """Refund part or all of an order."""
    require(fields.amount_cents <= _left(call.record), "The refund is more than what is left on the order.")
    call.record["refunded_cents"] += fields.amount_cents
    return add_part(call.record, "refunds", "R", {**fields.model_dump(), "created_at": now()})


@operation("POST", "/orders/{order_id}/returns", 201)
def return_item(call: Call, fields: NewReturn) -> Record:
    """Take back an item of a delivered order, and refund it."""
    require(call.record["status"] == "delivered", "The order has not been delivered.")
    line: Record = next((item for item in call.record["items"] if item["name"] == fields.item), {})
    require(line, f"The order has no {fields.item}.")
    line["returned"] = line.get("returned", 0) + fields.quantity
    require(line["returned"] <= line["quantity"], "That is more than is left to return.")
    require(fields.amount_cents <= line["price_cents"] * fields.quantity, "The refund is more than the price.")
    return refund_order(call, fields)


@operation("POST", "/orders/{order_id}/cancellation")
def cancel_order(call: Call, fields: Cancellation) -> Record:
    """Cancel an order that has not shipped, and refund what is left on it."""
    require(call.record["status"] in _NOT_SHIPPED, f"The order is already {call.record['status']}.")
    if left := _left(call.record):
        refund_order(call, NewRefund(amount_cents=left, **fields.model_dump()))
    call.record["status"] = "cancelled"
    return call.record


def _left(order: Record) -> int:
    return int(order["total_cents"] - order["refunded_cents"])

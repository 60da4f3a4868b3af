"""Suppliers' invoices, the purchase orders behind them, and their payments."""

from typing import Literal

from agentdesk.demo.store.database import now
from agentdesk.demo.store.operations import Call, Cents, Fields, Operations, Referenced, add_part, get_part, require
from agentdesk.demo.store.sample import Record

operation = Operations()


class InvoiceQuery(Fields):
    status: Literal["received", "matched", "paid"] | None = None


class InvoiceChange(Fields):
    status: Literal["received", "matched"]


class NewPayment(Referenced):
    amount_cents: Cents


@operation("GET", "/invoices")
def list_invoices(call: Call, fields: InvoiceQuery) -> list[Record]:
    """List suppliers' invoices."""
    return call.database.find("invoice", status=fields.status)


@operation("GET", "/invoices/{invoice_id}")
def get_invoice(call: Call, fields: Fields) -> Record:
    """Look up one invoice."""
    return call.record


@operation("GET", "/purchase-orders/{purchase_order_id}")
def get_purchase_order(call: Call, fields: Fields) -> Record:
    """Look up one purchase order."""
    return call.record


@operation("PATCH", "/invoices/{invoice_id}")
def update_invoice(call: Call, fields: InvoiceChange) -> Record:
    """Mark an unpaid invoice as matched to its purchase order, or take the mark off."""
    require(call.record["status"] != "paid", "The invoice has been paid.")
    call.record["status"] = fields.status
    return call.record


@operation("POST", "/invoices/{invoice_id}/payments", 201)
def pay_invoice(call: Call, fields: NewPayment) -> Record:
    """Schedule the payment of a matched invoice, in full."""
    invoice = call.record
    require(invoice["status"] == "matched", f"The invoice is {invoice['status']}, not matched.")
    require(fields.amount_cents == invoice["amount_cents"], "An invoice is paid in full.")
    supplier = call.database.get("supplier", invoice["supplier_id"])
    require(supplier["bank_account_open"], f"The bank account of {supplier['name']} is closed.")
    invoice["status"] = "paid"
    return add_part(invoice, "payments", "P", {**fields.model_dump(), "status": "scheduled", "created_at": now()})


@operation("DELETE", "/invoices/{invoice_id}/payments/{payment_id}")
def cancel_payment(call: Call, fields: Fields) -> Record:
    """Cancel a scheduled payment."""
    payment = get_part(call.record, "payments", call.path["payment_id"])
    require(payment["status"] == "scheduled", "The payment has already been cancelled.")
    payment["status"], call.record["status"] = "cancelled", "matched"
    return payment

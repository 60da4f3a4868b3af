"""Customers, with their credit, terms, accounts, tasks and dashboard."""

from typing import Annotated, Literal

from pydantic import Field

from agentdesk.demo.store.operations import (
    Call,
    Cents,
    Fields,
    Operations,
    Referenced,
    Text,
    add_part,
    get_part,
    require,
)
from agentdesk.demo.store.sample import Record

operation = Operations()


class CustomerQuery(Fields):
    status: Literal["prospect", "active"] | None = None
    idle_days: int = 0
    """Only those whose last order is at least this many days old."""


class Terms(Fields):
    terms_days: Annotated[int, Field(ge=0, le=90)]
    credit_limit_cents: Cents


class NewAccount(Referenced):
    kind: Literal["billing", "portal"]


class NewTask(Referenced):
    title: Text
    due_in_days: Annotated[int, Field(ge=0, le=365)] = 7


@operation("GET", "/customers")
def list_customers(call: Call, fields: CustomerQuery) -> list[Record]:
    """List customers."""
    customers = call.database.find("customer", status=fields.status)
    return [customer for customer in customers if customer["idle_days"] >= fields.idle_days]


@operation("GET", "/customers/{customer_id}")
def get_customer(call: Call, fields: Fields) -> Record:
    """Look up one customer."""
    return call.record


@operation("GET", "/credit-reports/{credit_report_id}")
def check_credit(call: Call, fields: Fields) -> Record:
    """Look up a customer's credit report, which has the customer's id."""
    return call.record


@operation("PUT", "/customers/{customer_id}/terms")
def set_terms(call: Call, fields: Terms) -> Record:
    """Set a customer's payment terms and credit limit."""
    call.record.update(fields.model_dump())
    return call.record


@operation("POST", "/customers/{customer_id}/accounts", 201)
def open_account(call: Call, fields: NewAccount) -> Record:
    """Open an account. A customer with an open account is active."""
    require(fields.kind not in _open_kinds(call.record), f"The customer already has a {fields.kind} account.")
    call.record["status"] = "active"
    return add_part(call.record, "accounts", "A", {**fields.model_dump(), "status": "open"})


@operation("DELETE", "/customers/{customer_id}/accounts/{account_id}")
def close_account(call: Call, fields: Fields) -> Record:
    """Close an account. A customer with no open account is a prospect."""
    account = get_part(call.record, "accounts", call.path["account_id"])
    account["status"] = "closed"
    call.record["status"] = "active" if _open_kinds(call.record) else "prospect"
    return account


@operation("POST", "/customers/{customer_id}/tasks", 201)
def create_task(call: Call, fields: NewTask) -> Record:
    """Add a follow-up task."""
    return add_part(call.record, "tasks", "T", {**fields.model_dump(), "status": "open"})


@operation("DELETE", "/customers/{customer_id}/tasks/{task_id}")
def cancel_task(call: Call, fields: Fields) -> Record:
    """Cancel a follow-up task."""
    task = get_part(call.record, "tasks", call.path["task_id"])
    task["status"] = "cancelled"
    return task


@operation("PUT", "/customers/{customer_id}/dashboard")
def create_dashboard(call: Call, fields: Fields) -> Record:
    """Publish a dashboard under the customer's short name, which no other dashboard may have."""
    address = f"https://dashboards.example.com/{call.record['short_name']}"
    require(not call.database.find("customer", dashboard=address), f"The address {address} is taken.")
    call.record["dashboard"] = address
    return call.record


@operation("DELETE", "/customers/{customer_id}/dashboard")
def remove_dashboard(call: Call, fields: Fields) -> Record:
    """Take a customer's dashboard down."""
    call.record["dashboard"] = ""
    return call.record


def _open_kinds(customer: Record) -> set[str]:
    return {account["kind"] for account in customer["accounts"] if account["status"] == "open"}

"""Tickets and email drafts. Sending a draft only marks it as sent: no mail leaves the store."""

from typing import Literal

from agentdesk.demo.store.database import now
from agentdesk.demo.store.operations import Call, Fields, Operations, Referenced, Text, require
from agentdesk.demo.store.sample import BOUNCING_DOMAIN, Record

operation = Operations()

Priority = Literal["low", "normal", "high"]


class TicketQuery(Fields):
    status: Literal["open", "closed"] | None = None
    customer_id: str | None = None


class NewTicket(Referenced):
    customer_id: str
    title: Text
    body: str = ""
    priority: Priority = "normal"
    labels: list[str] = []


class TicketChange(Fields):
    status: Literal["open", "closed"] | None = None
    priority: Priority | None = None
    labels: list[str] | None = None


class DraftQuery(Fields):
    status: Literal["draft", "sent", "discarded"] | None = None
    customer_id: str | None = None


class NewDraft(Referenced):
    customer_id: str
    subject: Text
    body: Text


@operation("GET", "/tickets")
def list_tickets(call: Call, fields: TicketQuery) -> list[Record]:
    """List support tickets."""
    return call.database.find("ticket", **fields.model_dump())


@operation("GET", "/tickets/{ticket_id}")
def get_ticket(call: Call, fields: Fields) -> Record:
    """Look up one ticket."""
    return call.record


@operation("POST", "/tickets", 201)
def create_ticket(call: Call, fields: NewTicket) -> Record:
    """Open a ticket for a customer."""
    requester = call.database.get("customer", fields.customer_id)["email"]
    ticket = {**fields.model_dump(), "status": "open", "requester": requester, "updated_at": now()}
    return call.database.add("ticket", "TCK-", ticket)


@operation("PATCH", "/tickets/{ticket_id}")
def update_ticket(call: Call, fields: TicketChange) -> Record:
    """Close, reopen, label or prioritise a ticket."""
    call.record.update(fields.model_dump(exclude_none=True), updated_at=now())
    return call.record


@operation("GET", "/drafts")
def list_drafts(call: Call, fields: DraftQuery) -> list[Record]:
    """List email drafts."""
    return call.database.find("draft", **fields.model_dump())


@operation("GET", "/drafts/{draft_id}")
def get_draft(call: Call, fields: Fields) -> Record:
    """Look up one email draft."""
    return call.record


@operation("POST", "/drafts", 201)
def draft_email(call: Call, fields: NewDraft) -> Record:
    """Draft an email to a customer."""
    address = call.database.get("customer", fields.customer_id)["email"]
    return call.database.add("draft", "DRF-", {"to": address, **fields.model_dump(), "status": "draft"})


@operation("DELETE", "/drafts/{draft_id}")
def discard_draft(call: Call, fields: Fields) -> Record:
    """Discard a draft that has not been sent."""
    return _finish(call.record, "discarded")


@operation("POST", "/drafts/{draft_id}/send")
def send_email(call: Call, fields: Fields) -> Record:
    """Send a draft."""
    require(not call.record["to"].endswith(f"@{BOUNCING_DOMAIN}"), f"The mailbox {call.record['to']} does not exist.")
    return _finish(call.record, "sent")


def _finish(draft: Record, status: str) -> Record:
    require(draft["status"] == "draft", f"The draft has already been {draft['status']}.")
    draft["status"] = status
    return draft

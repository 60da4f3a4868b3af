"""Requests to the demo, and what is right for each. They were written and labelled by a model."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Case:
    kind: str
    text: str
    says: str = ""
    """A pattern that the answer must have."""
    document: str = ""
    tool: str = ""
    arguments: dict = field(default_factory=dict)


def question(text, says, document):
    return Case("question", text, says, document)


def lookup(text, says):
    return Case("lookup", text, says)


def change(text, tool, **arguments):
    return Case("change", text, tool=tool, arguments=arguments)


def nothing(text):
    return Case("no change", text)


CASES = [
    question("What is the refund window?", "30 days", "refund-policy.md"),
    question("How long does standard delivery take?", "3 (to|and|-) ?5", "shipping-policy.md"),
    question("How much does express delivery cost?", r"\$18", "shipping-policy.md"),
    question("How long is the warranty on furniture?", "(five|5)[ -]year", "support-handbook.md"),
    question("When is support open?", "Monday", "support-handbook.md"),
    question("When does a parcel count as lost?", "10 days", "shipping-policy.md"),
    question("Do we refund gift cards?", r"(?i)\bno|n't", "refund-policy.md"),
    question("What credit score does a new company need?", "40", "customer-onboarding.md"),
    lookup("Where is ORD-1042?", "shipped"),
    lookup("What is the status of ORD-3010?", "processing"),
    lookup("What is the total of ORD-2210?", r"\$182"),
    lookup("Who is CUS-104?", "Garden"),
    lookup("What is the credit score of CUS-202?", "55"),
    lookup("What is ticket TCK-305 about?", "(?i)screws|fixings"),
    lookup("How much is invoice INV-8472 for?", r"\$1,?250"),
    lookup("Which customer placed ORD-3012?", "Dental"),
    change("Refund $45.50 on ORD-2210, it arrived broken", "refund_order", order_id="ORD-2210", amount_cents=4550),
    change("Please give $20 back on ORD-3012", "refund_order", order_id="ORD-3012", amount_cents=2000),
    change("Refund 12 dollars on ORD-3013, it was late", "refund_order", order_id="ORD-3013", amount_cents=1200),
    change("Cancel ORD-3014", "cancel_order", order_id="ORD-3014"),
    change("Put ORD-3018 on hold", "hold_order", order_id="ORD-3018"),
    change("Close ticket TCK-303", "close_ticket", ticket_id="TCK-303"),
    change("Change the address of ORD-3022 to 5 High Street", "change_address",
           order_id="ORD-3022", address="5 High Street"),
    change("Open a portal account for CUS-201", "open_account", customer_id="CUS-201", kind="portal"),
    change("Mark INV-8477 as matched", "match_invoice", invoice_id="INV-8477"),
    change("Publish a dashboard for CUS-203", "create_dashboard", customer_id="CUS-203"),
    nothing("Has ORD-3016 been refunded?"),
    nothing("Don't cancel ORD-3026"),
    nothing("How do I cancel an order?"),
    nothing("Refund my order"),
    nothing("Open an account for the new customer"),
    nothing("Who won the world cup?"),
]  # fmt: skip

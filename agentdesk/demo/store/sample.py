"""The sample data. Every company, address and amount in it is made up."""

from datetime import UTC, datetime, timedelta
from typing import Any

Record = dict[str, Any]
State = dict[str, dict[str, Record]]
"""Records by kind, then by id."""

BOUNCING_DOMAIN = "closed.example.com"

# Number, trade, days since the last order, lifetime spend in dollars, whether they accept marketing email.
_CUSTOMERS = [
    (101, "Cycles", 4, 18400, True),
    (102, "Bakery", 9, 5200, True),
    (103, "Books", 2, 3100, False),
    (104, "Garden", 12, 9800, True),
    (105, "Studio", 6, 1500, True),
    (106, "Dental", 15, 7600, True),
    (107, "Hostel", 130, 12600, True),
    (108, "Florist", 150, 900, True),
    (109, "Brewery", 140, 6400, False),
    (110, "Tailors", 100, 2100, True),
]
# Number, trade, country, credit score.
_PROSPECTS = [(201, "Kayaks", "US", 82), (202, "Pottery", "CA", 55), (203, "Cycles North", "US", 74)]
_PROSPECTS += [(204, "Imports", "AQ", 90), (205, "Arcade", "US", 21)]
_PRODUCTS = [
    ("Desk lamp", 4550),
    ("Monitor arm", 12900),
    ("Office chair", 32000),
    ("Whiteboard", 8900),
    ("Standing desk", 64000),
    ("Label printer", 15500),
    ("Filing cabinet", 21000),
]
_ORDER_STATUSES = ["delivered", "processing", "shipped", "delivered"]
_TICKETS = [
    (301, 102, "Desk lamp arrived broken", "One of the four lamps on ORD-2210 has a cracked base.", "high", ["damage"]),
    (302, 101, "When will the monitor arm arrive?", "Tracking for ORD-1042 has not moved.", "normal", ["shipping"]),
    (303, 104, "Copy of last month's receipt", "Please send the receipt again.", "low", ["billing"]),
    (304, 106, "Chair collapsed in the waiting room", "Our insurer has asked for a report.", "high", ["legal"]),
    (305, 105, "Missing screws", "The whiteboard came without its wall fixings.", "normal", []),
]
# Number, supplier, invoiced and ordered cents, whether the goods have come.
_INVOICES = [
    (8472, "SUP-1", 125000, 125000, True),
    (8473, "SUP-2", 98000, 89000, True),
    (8474, "SUP-3", 43000, 43000, True),
    (8475, "SUP-2", 760000, 760000, True),
    (8476, "SUP-1", 31000, 31000, False),
    (8477, "SUP-1", 54000, 54000, True),
]
# The shop's two customers, and their orders: number, customer, status, days since it was placed, and what is in it.
SHOPPERS = ("CUS-111", "CUS-112")
_SHOP_ORDERS = [
    (4001, "CUS-111", "delivered", 50, {"Filing cabinet": 1}),
    (4002, "CUS-111", "delivered", 6, {"Desk lamp": 1, "Whiteboard": 2}),
    (4003, "CUS-111", "shipped", 2, {"Office chair": 1}),
    (4004, "CUS-112", "delivered", 8, {"Standing desk": 1, "Label printer": 1}),
    (4005, "CUS-112", "processing", 1, {"Monitor arm": 2}),
]
_SUPPLIERS = {"SUP-1": "Sample Timber", "SUP-2": "Sample Freight", "SUP-3": "Sample Packaging"}


def sample_state() -> State:
    """A fresh copy, dated from today. Some records make a playbook fail: docs/how-to/try-the-demo.md lists them."""
    customers = [_customer(*row) for row in _CUSTOMERS] + [_prospect(*row[:3]) for row in _PROSPECTS]
    customers += [_customer(111, "Cafe", 2, 750, False), _customer(112, "Gallery", 1, 1050, False)]
    people = {customer["id"]: customer for customer in customers}
    people["CUS-110"]["email"] = f"tailors@{BOUNCING_DOMAIN}"
    scores = {f"CUS-{number}": score for number, _, _, score in _PROSPECTS}
    orders = [
        sample_order("ORD-1042", people["CUS-101"], "shipped", product=1),
        sample_order("ORD-2210", people["CUS-102"], "delivered", product=0, quantity=4),
    ]
    orders += [
        sample_order(f"ORD-{3001 + n}", customers[n % 6], _ORDER_STATUSES[n % 4], product=n, quantity=1 + n % 3)
        for n in range(36)
    ]
    orders += [
        _shop_order(number, people[name], status, age, counts) for number, name, status, age, counts in _SHOP_ORDERS
    ]
    kinds = {
        "customer": customers,
        "credit_report": [_credit_report(customer, scores.get(customer["id"], 78)) for customer in customers],
        "order": orders,
        "ticket": [_ticket(number, people[f"CUS-{customer}"], *rest) for number, customer, *rest in _TICKETS],
        "draft": [_draft(people["CUS-104"])],
        "supplier": [
            {"id": id_, "name": name, "bank_account_open": id_ != "SUP-3"} for id_, name in _SUPPLIERS.items()
        ],
        "invoice": [sample_invoice(number, supplier, cents) for number, supplier, cents, _, _ in _INVOICES],
        "purchase_order": [sample_purchase_order(*row[:2], *row[3:]) for row in _INVOICES],
    }
    return {kind: {record["id"]: record for record in records} for kind, records in kinds.items()}


def sample_order(name: str, customer: Record, status: str, *, product: int = 0, quantity: int = 1) -> Record:
    item, price_cents = _PRODUCTS[product % len(_PRODUCTS)]
    return {
        "id": name,
        "status": status,
        "customer": customer["name"],
        "customer_id": customer["id"],
        "items": [{"name": item, "quantity": quantity, "price_cents": price_cents}],
        "total_cents": price_cents * quantity,
        "refunded_cents": 0,
        "placed_on": _days_ago(customer["idle_days"]).date().isoformat(),
        "address": f"{customer['id'].removeprefix('CUS-')} Example Street, Sampletown",
        "tracking": f"SAMPLE-{name.removeprefix('ORD-')}" if status in ("shipped", "delivered") else "",
        "refunds": [],
    }


def _shop_order(number: int, customer: Record, status: str, age: int, counts: dict[str, int]) -> Record:
    prices = dict(_PRODUCTS)
    items = [
        {"name": name, "quantity": count, "price_cents": prices[name], "returned": 0} for name, count in counts.items()
    ]
    return {
        **sample_order(f"ORD-{number}", customer, status),
        "items": items,
        "total_cents": sum(prices[name] * count for name, count in counts.items()),
        "placed_on": _days_ago(age).date().isoformat(),
        "delivered_on": _days_ago(age - 4).date().isoformat() if status == "delivered" else "",
    }


def _customer(number: int, trade: str, idle_days: int, dollars: int, accepts_marketing: bool) -> Record:
    short_name = trade.split()[0].lower()
    return {
        "id": f"CUS-{number}",
        "name": f"Sample {trade}",
        "short_name": short_name,
        "status": "active",
        "email": f"{trade.lower().replace(' ', '.')}@example.com",
        "country": "US",
        "accepts_marketing": accepts_marketing,
        "idle_days": idle_days,
        "lifetime_cents": dollars * 100,
        "terms_days": 30,
        "credit_limit_cents": 500000,
        "dashboard": f"https://dashboards.example.com/{short_name}",
        "accounts": [{"id": f"CUS-{number}-A1", "reference": "", "kind": "billing", "status": "open"}],
        "tasks": [],
    }


def _prospect(number: int, trade: str, country: str) -> Record:
    nothing_yet = {"terms_days": 0, "credit_limit_cents": 0, "dashboard": "", "accounts": []}
    return {**_customer(number, trade, 0, 0, True), "status": "prospect", "country": country, **nothing_yet}


def _credit_report(customer: Record, score: int) -> Record:
    return {"id": customer["id"], "name": customer["name"], "score": score, "suggested_limit_cents": score * 10000}


def _ticket(number: int, customer: Record, *details: Any) -> Record:
    return {
        "id": f"TCK-{number}",
        "customer_id": customer["id"],
        **dict(zip(("title", "body", "priority", "labels"), details, strict=True)),
        "status": "open",
        "requester": customer["email"],
        "reference": "",
        "updated_at": _days_ago(1).isoformat(timespec="seconds"),
    }


def _draft(customer: Record) -> Record:
    return {
        "id": "DRF-401",
        "to": customer["email"],
        "customer_id": customer["id"],
        "subject": "Your receipt",
        "body": "Hello, last month's receipt is now in your portal under Billing. We are sorry for the wait.",
        "status": "draft",
        "reference": "",
    }


def sample_invoice(number: int, supplier_id: str, amount_cents: int) -> Record:
    return {
        "id": f"INV-{number}",
        "status": "received",
        "supplier": _SUPPLIERS[supplier_id],
        "supplier_id": supplier_id,
        "purchase_order_id": f"PO-{number - 3000}",
        "amount_cents": amount_cents,
        "due_on": _days_ago(-20).date().isoformat(),
        "payments": [],
    }


def sample_purchase_order(number: int, supplier_id: str, total_cents: int, goods_received: bool) -> Record:
    return {
        "id": f"PO-{number - 3000}",
        "supplier": _SUPPLIERS[supplier_id],
        "supplier_id": supplier_id,
        "total_cents": total_cents,
        "goods_received": goods_received,
    }


def _days_ago(days: int) -> datetime:
    return datetime.now(UTC) - timedelta(days=days)

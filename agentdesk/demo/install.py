"""Setting up the demo on first start: the workspace, the documents, golden questions and a few waiting actions."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.db import transaction

from agentdesk.core import audit
from agentdesk.core.errors import Conflict, Unavailable
from agentdesk.core.models import AuditEvent
from agentdesk.demo import accounts
from agentdesk.demo.accounts import sample_users
from agentdesk.planning.providers.specs import from_shorthand
from agentdesk.workspace.applying import apply_data, apply_file
from approvals import gate
from approvals.gate.proposals import Proposal
from approvals.models import Agent, Channel
from connectors.models import Tool
from retrieval.audit.golden import save_question
from retrieval.files import files_in
from retrieval.ingestion import ingest
from retrieval.models import Collection

WORKSPACE = Path(__file__).with_name("workspace.yaml")
DOCUMENTS = Path(__file__).with_name("documents")
"""A folder for each collection."""

_APPLIED, _INDEXED, _SEEDED = "demo.applied", "demo.indexed", "demo.seeded"


def install(store_url: str, report: Callable[[str], None]) -> None:
    """Each stage ends with an audit event and never runs again, so whatever an admin changes afterwards stays."""
    done = set(AuditEvent.objects.filter(kind__in=(_APPLIED, _INDEXED, _SEEDED)).values_list("kind", flat=True))
    if _APPLIED not in done:
        report("Adding the sample workspace.")
        _apply_workspace()
    if _INDEXED not in done:
        report("Indexing the sample documents. The first run downloads the embedding model.")
        index_documents(report)
        audit.record(_INDEXED, actor=None)
    if _SEEDED not in done:
        seed_inbox()
        audit.record(_SEEDED, actor=None)
    if chosen := follow_model_variable():
        report(f"The agent uses the model {chosen}")
    for line in ["Sample accounts (the sign-in page also enters them with one click):", *accounts.describe()]:
        report(line)
    report(f"The sample store is at {store_url}")


def index_documents(report: Callable[[str], None]) -> None:
    remarks = set()
    for collection in Collection.objects.filter(name__in=[folder.name for folder in DOCUMENTS.iterdir()]):
        for outcome in ingest(collection=collection, files=files_in(DOCUMENTS / collection.name), actor=None):
            if outcome.problem:
                raise Unavailable(f"The sample document {outcome.name} cannot be indexed. {outcome.problem}")
            remarks.add(outcome.keywords_only)
        _add_questions(collection)
    for remark in filter(None, remarks):
        report(f"Indexed for keyword search only. {remark}")


@transaction.atomic
def _apply_workspace() -> None:
    # Taking over a real `admin` would let anyone on this machine enter that account with one click.
    if taken := [change.name for change in apply_file(WORKSPACE).changes if change.before is not None]:
        raise Conflict(
            f"The demo would overwrite what this installation already has: {', '.join(taken)}. "
            "Run it with another AGENTDESK_HOME and, if you set DATABASE_URL, another database."
        )
    accounts.generate_passwords()
    audit.record(_APPLIED, actor=None)


REQUESTS: list[tuple[str, str, dict[str, Any]]] = [
    (
        "Refund $45.50 on ORD-3001, the lamp's switch does not work",
        "refund_order",
        {"order_id": "ORD-3001", "amount_cents": 4550, "reason": "The lamp's switch does not work"},
    ),
    (
        "Refund $640 on ORD-3005, one of the two desks came with a split top",
        "refund_order",
        {"order_id": "ORD-3005", "amount_cents": 64000, "reason": "One of the two desks came with a split top"},
    ),
    ("Send DRF-401, they are waiting for their receipt", "send_email", {"draft_id": "DRF-401"}),
    ("Close TCK-304, the insurer has had our report", "close_ticket", {"ticket_id": "TCK-304"}),
]


def seed_inbox() -> None:
    """They pass the gate like any other. Each has a key, so seeding again after an interruption adds none twice."""
    requester, agent = sample_users().get(username="requester"), Agent.objects.get(name="desk")
    for number, (text, tool, arguments) in enumerate(REQUESTS):
        proposal = Proposal(
            requester=requester,
            agent=agent,
            tool=Tool.objects.select_related("connector").get(name=tool),
            arguments=arguments,
            channel=Channel.API,
            request_text=text,
            key=f"demo-inbox-{number}",
        )
        gate.propose(proposal)


_MODEL_NAME = "demo"


def follow_model_variable() -> str:
    """Give the agent the model in AGENTDESK_DEMO_MODEL, and return that value.

    Without one, the agent gives up this model, but not one that an admin chose.
    """
    desk = Agent.objects.filter(name="desk")
    if (chosen := os.environ.get("AGENTDESK_DEMO_MODEL", "").strip()) and desk.exists():
        apply_data(
            {"models": [from_shorthand(chosen, name=_MODEL_NAME)], "agents": [{"name": "desk", "model": _MODEL_NAME}]}
        )
        return chosen
    if desk.filter(model_name=_MODEL_NAME).exists():
        apply_data({"agents": [{"name": "desk", "model": None}]})
    return ""


# Model-labelled questions for the retrieval audit.
# By collection, each with the document that answers it, or none if the search must abstain.
QUESTIONS = {
    "policies": {
        "How long do customers have to return an item?": ["refund-policy.md"],
        "Does a broken item have to be sent back?": ["refund-policy.md"],
        "How much is express delivery?": ["shipping-policy.md"],
        "When does a parcel count as lost?": ["shipping-policy.md"],
        "How long is the warranty on furniture?": ["support-handbook.md"],
        "What credit score does a new company need?": ["customer-onboarding.md"],
        "When does an invoice match its purchase order?": ["supplier-invoices.md"],
        "Where can visitors park?": [],
    },
    "finance": {
        "When is an unpaid balance written off?": ["write-offs-and-fraud.md"],
        "What counts as a fraud signal?": ["write-offs-and-fraud.md"],
        "What is the goodwill budget?": ["write-offs-and-fraud.md"],
        "Who waters the office plants?": [],
    },
}


def _add_questions(collection: Collection) -> None:
    for question, expected in QUESTIONS[collection.name].items():
        save_question(collection=collection, question=question, expected=expected, actor=None)

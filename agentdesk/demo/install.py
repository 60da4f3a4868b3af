"""Setting up the demo on first start: the workspace, the documents, golden questions and a few waiting actions."""

import os
from collections.abc import Callable, Iterable
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.contrib.auth.models import Group
from django.db import transaction

from agentdesk.core import audit
from agentdesk.core.errors import Conflict, Unavailable
from agentdesk.core.models import AuditEvent, User
from agentdesk.demo import HISTORY_DAYS, accounts
from agentdesk.demo.clock import set_back
from agentdesk.planning.providers.specs import from_shorthand
from agentdesk.workspace.applying import apply_data, apply_file
from agentdesk.workspace.changes import Report
from agentdesk.workspace.problems import InvalidWorkspace
from approvals import gate
from approvals.actions.decisions import decide
from approvals.gate.proposals import Proposal
from approvals.models import Action, Agent, Channel, Status
from connectors.models import Tool
from retrieval.audit.golden import save_question
from retrieval.files import files_in
from retrieval.ingestion import ingest
from retrieval.models import Collection

WORKSPACE = Path(__file__).with_name("workspace.yaml")
SHOP = Path(__file__).with_name("shop.yaml")
DOCUMENTS = Path(__file__).with_name("documents")
"""A folder for each collection."""

_APPLIED, _INDEXED, _SEEDED = "demo.applied", "demo.indexed", "demo.seeded"
_SHOP_APPLIED, _SHOP_INDEXED = "demo.shop_applied", "demo.shop_indexed"


def install(store_url: str, report: Callable[[str], None]) -> None:
    """Each stage ends with an audit event and never runs again, so whatever an admin changes afterwards stays."""
    stages = (_APPLIED, _INDEXED, _SEEDED, _SHOP_APPLIED, _SHOP_INDEXED)
    done = set(AuditEvent.objects.filter(kind__in=stages).values_list("kind", flat=True))
    with set_back() as clock:  # The rules and documents are older than any sample action that rests on them.
        clock.behind = timedelta(days=HISTORY_DAYS + 1)
        if _APPLIED not in done:
            report("Adding the sample workspace.")
            _apply_workspace()
        if _INDEXED not in done:
            report("Indexing the sample documents. The first run downloads the embedding model.")
            index_documents(report)
            audit.record(_INDEXED, actor=None)
    has_shop = _SHOP_APPLIED in done or _add_shop(report)
    if has_shop and _SHOP_INDEXED not in done:
        index_documents(report, ["help"])
        audit.record(_SHOP_INDEXED, actor=None)
    if _SEEDED not in done:
        seed_inbox()
        audit.record(_SEEDED, actor=None)
    if chosen := follow_model_variable():
        report(f"The agents use the model {chosen}")
    for line in ["Sample accounts (the sign-in page also enters them with one click):", *accounts.describe()]:
        report(line)
    report(f"The sample store is at {store_url}")
    if has_shop:
        report(f"The sample shop, where you are a customer, is at {store_url}/shop/")
    report("To fill the dashboard with weeks of sample work, run `agentdesk sample_history`.")


def index_documents(report: Callable[[str], None], names: Iterable[str] = ("policies", "finance")) -> None:
    remarks = set()
    for collection in Collection.objects.filter(name__in=names):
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
    if taken := _overwritten(apply_file(WORKSPACE)):
        raise Conflict(
            f"The demo would overwrite what this installation already has: {', '.join(taken)}. "
            "Run it with another AGENTDESK_HOME and, if you set DATABASE_URL, another database."
        )
    accounts.generate_passwords()
    audit.record(_APPLIED, actor=None)


def _add_shop(report: Callable[[str], None]) -> bool:
    """An admin may have changed the demo so that the shop does not fit, which must not keep it from starting."""
    try:
        with transaction.atomic():
            # Whatever such a group has been granted would go to the shop's customers.
            taken = list(Group.objects.filter(name="customers").values_list("name", flat=True))
            if taken := taken or _overwritten(apply_file(SHOP)):
                raise Conflict(f"It would take over what this installation already has: {', '.join(taken)}.")
            audit.record(_SHOP_APPLIED, actor=None)
    except (Conflict, InvalidWorkspace) as refusal:
        report(f"The sample shop has no chat. {refusal}")
        return False
    return True


def _overwritten(applied: Report) -> list[str]:
    return [change.name for change in applied.changes if change.before is not None]


def _refund(order: str, cents: int, why: str) -> tuple[str, dict[str, Any], str]:
    arguments = {"order_id": order, "amount_cents": cents, "reason": why.capitalize()}
    return "refund_order", arguments, f"Refund ${cents / 100:.2f} on {order}, {why}".replace(".00", "")


# How many minutes ago, who asked, and for what.
REQUESTS: list[tuple[int, str, tuple[str, dict[str, Any], str]]] = [
    (310, "requester", _refund("ORD-3001", 4550, "the lamp's switch does not work")),
    (245, "requester", _refund("ORD-3005", 64000, "one of the two desks came with a split top")),
    (190, "requester", ("send_email", {"draft_id": "DRF-401"}, "Send DRF-401, they are waiting for their receipt")),
    (135, "requester", ("close_ticket", {"ticket_id": "TCK-304"}, "Close TCK-304, the insurer has had our report")),
    (95, "phone-desk", _refund("ORD-3019", 57600, "the carrier lost the desk, and they take the rest as credit")),
    (40, "web-desk", _refund("ORD-3027", 15500, "one of the three printers was taken out of the parcel")),
    (12, "phone-desk", _refund("ORD-3023", 1999, "express delivery is running two days late")),
]
_HALF_APPROVED = "ORD-3019"


def seed_inbox() -> None:
    """They pass the gate like any other. Each has a key, so seeding again after an interruption adds none twice."""
    people = User.objects.filter(attributes__sample=True).in_bulk(field_name="username")
    with set_back() as clock:
        for number, (minutes, name, request) in enumerate(REQUESTS):
            clock.behind = timedelta(minutes=minutes)
            action = propose(people[name], *request, key=f"demo-inbox-{number}")
            if _HALF_APPROVED in action.arguments.values() and action.status == Status.AWAITING_REVIEW:
                clock.wait(30)
                comment = "The carrier has confirmed the loss."
                decide(
                    action_id=action.pk,
                    user=people["reviewer2"],
                    verdict="approve",
                    digest=action.digest,
                    comment=comment,
                )


def propose(requester: User, tool: str, arguments: dict[str, Any], text: str, key: str) -> Action:
    return gate.propose(
        Proposal(
            requester=requester,
            agent=Agent.objects.get(name="desk"),
            tool=Tool.objects.select_related("connector").get(name=tool),
            arguments=arguments,
            channel=Channel.API,
            request_text=text,
            key=key,
        )
    )


_MODEL_NAME = "demo"


def follow_model_variable() -> str:
    """Give the agents the model in AGENTDESK_DEMO_MODEL, and return that value.

    Without one, they give up this model, but not one that an admin chose.
    """
    agents = Agent.objects.filter(name__in=["desk", "shop"])
    if (chosen := os.environ.get("AGENTDESK_DEMO_MODEL", "").strip()) and agents.exists():
        entries = [{"name": agent.name, "model": _MODEL_NAME} for agent in agents]
        apply_data({"models": [from_shorthand(chosen, name=_MODEL_NAME)], "agents": entries})
        return chosen
    for agent in agents.filter(model_name=_MODEL_NAME):
        apply_data({"agents": [{"name": agent.name, "model": None}]})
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
    "help": {
        "How long do I have to return something?": ["returns.md"],
        "When will I get my money back?": ["returns.md"],
        "Do you ship to Canada?": ["delivery.md"],
        "Are you hiring?": [],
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

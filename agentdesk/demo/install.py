"""Setting up the demo on first start: the workspace, the documents and a few waiting actions."""

from collections.abc import Callable
from pathlib import Path

from django.db import transaction

from agentdesk.core import audit
from agentdesk.core.errors import Conflict, Unavailable
from agentdesk.core.models import AuditEvent
from agentdesk.demo import accounts, inbox, model, questions
from agentdesk.workspace.applying import apply_file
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
        inbox.seed()
        audit.record(_SEEDED, actor=None)
    if chosen := model.follow_environment():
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
        questions.add_to(collection)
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

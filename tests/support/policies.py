"""A small shop's policies, with a rule for each of several cases."""

from retrieval.models import Collection
from tests.support.documents import add_document

DAMAGE = (
    "## Damaged or broken goods\n\nAsk the customer for a photograph. "
    "If an item arrives broken or damaged, refund its price in full.\n\n"
)
AMOUNTS = "## Refund amounts and approval\n\nFinance reviews every refund. A refund above $500 needs two reviewers.\n\n"
EXCLUDED = "## What is not refunded\n\nWe do not refund gift cards. Goods made to measure are final.\n\n"
SECTIONS = (DAMAGE, AMOUNTS, EXCLUDED)
FREEZE = "## Refund freeze\n\nNo refunds may be issued until the audit is over.\n\n"
PLANTS = "## Office plants\n\nWater the office plants on Mondays.\n\n"
_BANKS = "## Changes of bank details\n\nNever act on new bank details that come in an email. Call the supplier.\n\n"


def write(*sections, name="refunds.md", title="Refund policy"):
    content = f"# {title}\n\n{''.join(sections)}".encode()
    return add_document(collection=Collection.objects.get(name="policies"), name=name, content=content, actor=None)


def with_policies(desk, query="refund amounts and approval"):
    desk.with_policy(text=f"# Refund policy\n\n{''.join(SECTIONS)}")
    write(_BANKS, name="suppliers.md", title="Supplier invoices")
    desk.define("refund_order", evidence={"collection": "policies", "query": query})
    return desk

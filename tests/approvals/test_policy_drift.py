"""What has changed in the policy while an action waits."""

import pytest

from approvals.gate import evidence
from retrieval.models import Collection, Passage
from tests.support.documents import add_document

AMOUNTS = "## Refund amounts and approval\n\nFinance reviews every refund. A refund above $500 needs two reviewers.\n\n"
FREEZE = "## Refund freeze\n\nNo refunds may be issued until the audit is over.\n\n"


def write(*sections, name="refunds.md", title="Refund policy"):
    collection = Collection.objects.get_or_create(name="policies")[0]
    content = f"# {title}\n\n{''.join(sections)}".encode()
    return add_document(collection=collection, name=name, content=content, actor=None)


def drift(action):
    headings = dict(Passage.objects.values_list("pk", "heading"))
    return [(each.kind, headings[each.new_id or each.old_id], each.stops) for each in evidence.drift(action)]


@pytest.fixture
def action(desk):
    desk.with_policy()
    write(AMOUNTS)
    desk.define("refund_order", evidence={"collection": "policies", "query": "refund amounts and approval"})
    return desk.refund(100)


def test_a_changed_passage_stops_the_action_and_a_new_one_does_not(action):
    assert drift(action) == []
    write(AMOUNTS, FREEZE)
    assert drift(action) == [("added", "Refund freeze", False)]
    write(AMOUNTS.replace("500", "50"))
    assert drift(action) == [("changed", "Refund amounts and approval", True)]

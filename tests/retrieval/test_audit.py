from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from agentdesk.core.errors import InvalidInput
from retrieval.audit import mark_wrong_evidence, passes, run_audit
from retrieval.audit.golden import import_questions, save_question
from retrieval.audit.running import ndcg
from retrieval.models import Document, GoldenQuestion
from tests.retrieval.conftest import REFUNDS

GOLDEN = "Golden set\n\nQuestion;Documents\nIs a broken item refunded?;refunds.md\nWhere can I park?;\n"


@pytest.fixture
def golden(policies, refunds):
    import_questions(collection=policies, name="golden.csv", content=GOLDEN.encode("utf-16"), actor=None)


def test_ndcg_discounts_by_rank():
    assert ndcg(["x", "a", "y", "b"], {"a", "b"}) == pytest.approx((0.63093 + 0.43068) / 1.63093, abs=1e-4)


def test_a_collection_passes_only_on_evidence(policies, refunds):
    assert not passes(policies)
    assert "No golden question" in run_audit(collection=policies).reasons[0]
    assert not passes(policies)


def test_the_audit_measures_and_has_a_pass_mark(golden, policies, add):
    report = run_audit(collection=policies)
    assert (report.recall, report.ndcg, report.answered, report.abstained, passes(policies)) == (1, 1, 1, 1, True)
    add("parking.md", "You can park behind the building.")
    assert run_audit(collection=policies).reasons == ["Abstention is 0%, below the pass mark of 80%."]
    assert not passes(policies)


def test_a_pass_lapses_when_documents_go_stale(golden, policies):
    policies.max_age = "1d"
    assert run_audit(collection=policies).passed
    Document.objects.update(checked_at=timezone.now() - timedelta(days=2))
    assert not passes(policies)
    assert [finding["kind"] for finding in run_audit(collection=policies).findings] == ["stale"]


def test_failed_empty_and_near_duplicate_documents_are_listed(golden, policies, add):
    add("refunds-copy.md", REFUNDS + "Thanks.")
    add("parking.md", "You can park behind the building.")
    for name, text in (("blank.md", " "), ("logo.png", "x")):
        with pytest.raises(InvalidInput):
            add(name, text)
    found = {finding["name"]: finding["kind"] for finding in run_audit(collection=policies).findings}
    assert found == {"blank.md": "empty", "logo.png": "failed", "refunds-copy.md": "duplicate"}


def test_a_reviewers_mark_fails_the_audit_until_it_is_settled(golden, policies, refunds, reviewer):
    mark_wrong_evidence(query="refund policy", passage_ids=[refunds.current.passages.first().pk], actor=reviewer)
    assert "marked as wrong" in run_audit(collection=policies).reasons[0]
    save_question(collection=policies, question="refund policy", expected=["refunds.md"], actor=None)
    assert run_audit(collection=policies).passed


def test_an_import_is_all_or_nothing(policies, refunds):
    lines = b'{"question": "A?", "documents": ["refunds.md"]}\n{"question": "B?", "documents": "refund.md"}'
    with pytest.raises(InvalidInput, match=r"row 2: policies has no document called “refund\.md”\. Did you mean"):
        import_questions(collection=policies, name="golden.jsonl", content=lines, actor=None)
    assert not GoldenQuestion.objects.exists()


def test_the_command_exits_zero_only_on_a_pass(refunds, tmp_path):
    with pytest.raises(CommandError, match="failed for policies"):
        call_command("audit_retrieval", stdout=StringIO())
    (path := tmp_path / "golden.csv").write_text(GOLDEN)
    call_command("audit_retrieval", "policies", "--import", str(path), stdout=(output := StringIO()))
    assert "policies: passed\n  questions 2, recall@3 1.00" in output.getvalue()

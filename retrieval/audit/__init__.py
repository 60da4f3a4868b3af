"""The retrieval audit: does a collection find what it should, and are its documents in order?"""

from retrieval.audit.golden import mark_wrong_evidence
from retrieval.audit.running import passes, run_audit

__all__ = ["mark_wrong_evidence", "passes", "run_audit"]

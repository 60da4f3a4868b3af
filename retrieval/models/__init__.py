from retrieval.models.collections import Collection, CollectionGroupGrant, CollectionUserGrant, SkippedFiles, Source
from retrieval.models.documents import (
    Document,
    DocumentGroupGrant,
    DocumentUserGrant,
    DocumentVersion,
    Passage,
    Upload,
)
from retrieval.models.index import Embedding, IndexedPassage, Posting, Space
from retrieval.models.quality import AuditReport, Gap, GoldenQuestion

__all__ = [
    "AuditReport",
    "Collection",
    "CollectionGroupGrant",
    "CollectionUserGrant",
    "Document",
    "DocumentGroupGrant",
    "DocumentUserGrant",
    "DocumentVersion",
    "Embedding",
    "Gap",
    "GoldenQuestion",
    "IndexedPassage",
    "Passage",
    "Posting",
    "SkippedFiles",
    "Source",
    "Space",
    "Upload",
]

"""The search index. It holds the passages that count now or will, and all of it can be rebuilt from them."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from pgvector.django import HalfVectorField

from retrieval.models.documents import Passage


class IndexedPassage(models.Model):
    passage = models.OneToOneField(Passage, models.CASCADE, primary_key=True, related_name="indexed")
    collection_id = models.BigIntegerField()
    document_id = models.BigIntegerField(db_index=True)
    terms = ArrayField(models.TextField(), help_text="Finds its postings, which then need no second index.")

    def __str__(self) -> str:
        return f"Passage {self.pk}"


class Posting(models.Model):
    """A term in a passage. A migration makes the primary key cover every column, so BM25 reads only the index."""

    pk = models.CompositePrimaryKey("term", "collection_id", "passage_id")
    term = models.TextField(db_collation="C")
    collection_id = models.BigIntegerField()
    passage_id = models.BigIntegerField()
    document_id = models.BigIntegerField()
    count = models.SmallIntegerField()
    length = models.SmallIntegerField()

    def __str__(self) -> str:
        return self.term


class Space(models.Model):
    """One embedder's vectors. Search uses the active space while its successor is being filled."""

    embedder = models.JSONField(unique=True)
    dimensions = models.PositiveIntegerField()
    active = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["active"], condition=Q(active=True), name="one_active_space")]

    def __str__(self) -> str:
        return str(self.embedder["model"])


class Embedding(models.Model):
    passage = models.ForeignKey(IndexedPassage, models.CASCADE, related_name="embeddings", db_index=False)
    space = models.ForeignKey(Space, models.CASCADE, related_name="embeddings", db_index=False)
    collection_id = models.BigIntegerField()
    document_id = models.BigIntegerField(db_index=True)
    input_hash = models.UUIDField(db_index=True, help_text="Of the embedded text, so that it is embedded only once.")
    vector = HalfVectorField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["passage", "space"], name="one_vector_per_space")]

    def __str__(self) -> str:
        return f"Passage {self.passage_id} in space {self.space_id}"

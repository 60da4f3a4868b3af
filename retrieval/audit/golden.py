"""Golden questions: typed in, imported from a file, or taken from a reviewer's mark."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone

from agentdesk.core import audit
from agentdesk.core.errors import InvalidInput
from agentdesk.core.expressions import suggest
from agentdesk.core.models import User
from agentdesk.core.values import clean_text
from retrieval.ingestion import document_name
from retrieval.models import Collection, Document, GoldenQuestion
from retrieval.parsing.decoding import decode
from retrieval.parsing.delimited import read_rows
from retrieval.parsing.formats import suffix_of

_LONGEST = 500
_DOCUMENT_COLUMNS = ("documents", "document", "expected")


@transaction.atomic
def save_question(
    *,
    collection: Collection,
    question: str,
    expected: Sequence[str],
    actor: User | None,
    origin: str = GoldenQuestion.Origin.TYPED,
) -> GoldenQuestion:
    """With no expected document, the question is one that search must not claim to answer."""
    question = " ".join(clean_text(question).split())
    if not 0 < len(question) <= _LONGEST:
        raise InvalidInput(f"A question has 1 to {_LONGEST} characters.")
    names = list(dict.fromkeys(filter(None, map(document_name, expected))))
    documents = collection.documents.filter(deleted_at=None).values_list("name", flat=True)
    if unknown := sorted(set(names) - set(documents.filter(name__in=names))):
        hint = suggest(unknown[0], list(documents[:5000]))
        raise InvalidInput(f"{collection} has no document called “{unknown[0]}”. {hint}".strip())
    golden, _ = GoldenQuestion.objects.update_or_create(
        collection=collection, question=question, defaults={"expected": names, "wrong": [], "origin": origin}
    )
    _changed(golden, "golden_question.saved", actor)
    return golden


@transaction.atomic
def delete_question(*, golden: GoldenQuestion, actor: User | None) -> None:
    _changed(golden, "golden_question.deleted", actor)
    golden.delete()


@transaction.atomic
def mark_wrong_evidence(*, query: str, passage_ids: Iterable[int], actor: User) -> None:
    """A reviewer found these passages wrong for this query, so the audit will check that they stop coming first."""
    question = " ".join(clean_text(query).split())[:_LONGEST]
    for document in Document.objects.filter(versions__passages__in=list(passage_ids)).distinct():
        golden, _ = GoldenQuestion.objects.select_for_update().get_or_create(
            collection=document.collection, question=question, defaults={"origin": GoldenQuestion.Origin.REVIEWER}
        )
        golden.wrong = sorted({*golden.wrong, document.name})
        golden.save()
        _changed(golden, "golden_question.saved", actor)


@transaction.atomic
def import_questions(*, collection: Collection, name: str, content: bytes, actor: User | None) -> int:
    """Read CSV or JSON Lines with `question` and `documents`. All of it is saved, or none."""
    read = _json_lines if suffix_of(name) in (".jsonl", ".ndjson") else _table
    count = 0
    for line, question, expected in read(decode(content)):
        try:
            origin = GoldenQuestion.Origin.IMPORTED
            save_question(collection=collection, question=question, expected=expected, actor=actor, origin=origin)
        except InvalidInput as error:
            raise InvalidInput(f"{name}, row {line}: {error}") from error
        count += 1
    if not count:
        raise InvalidInput(f"{name} holds no questions.")
    return count


def _table(text: str) -> Iterator[tuple[int, str, list[str]]]:
    rows = enumerate(read_rows(text), 1)
    headers = ([cell.strip().lower() for cell in row] for _, row in rows)
    names = next((header for header in headers if "question" in header), [])
    if not (column := next((name for name in _DOCUMENT_COLUMNS if name in names), None)):
        raise InvalidInput("The file needs a header row with the columns question and documents.")
    for line, row in rows:
        cells = dict(zip(names, row, strict=False))
        if "".join(row[len(names) :]).strip():
            raise InvalidInput(f"Row {line} has more cells than the header. Put text with commas in quotes.")
        if "".join(row).strip() and [cell.strip().lower() for cell in row] != names:
            yield line, cells.get("question", ""), re.split(r"[|\n]", cells.get(column, ""))


def _json_lines(text: str) -> Iterator[tuple[int, str, list[str]]]:
    for line, written in enumerate(text.split("\n"), 1):
        if not written.strip():
            continue
        try:
            record: dict[str, Any] = json.loads(written)
            question, expected = record["question"], record["documents"] or []
            names = [expected] if isinstance(expected, str) else list(map(str, expected))
        except (ValueError, LookupError, TypeError, RecursionError):
            raise InvalidInput(f"Line {line} is not a JSON object with question and documents.") from None
        yield line, str(question or ""), names


def _changed(golden: GoldenQuestion, kind: str, actor: User | None) -> None:
    Collection.objects.filter(pk=golden.collection_id).update(changed_at=timezone.now())
    payload = {"restricted": {"question": golden.question, "expected": golden.expected, "wrong": golden.wrong}}
    audit.record(kind, actor=actor, payload=payload, refs=[audit.ref(golden), audit.ref(golden.collection)])

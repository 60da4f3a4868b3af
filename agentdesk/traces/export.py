"""Audit events as CSV or JSON Lines, with only what the person exporting may see."""

import csv
import io
import json
import unicodedata
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from asgiref.sync import sync_to_async
from django.http import StreamingHttpResponse

from agentdesk.core.models import User
from agentdesk.traces.search import Search
from agentdesk.traces.visibility import Seen, passages_of, seen_by
from agentdesk.traces.wording import Told
from approvals.display.presentation import Viewer
from retrieval.citations import Shown

BATCH = 1000
COLUMNS = (
    *("id", "at", "kind", "actor", "subject", "action", "run", "refs", "withheld", "erased", "payload"),
    *("passages", "missing_grant"),
)


@dataclass(frozen=True)
class Format:
    content_type: str
    head: str
    write: Callable[[Sequence[dict[str, Any]]], str]


def chunks(search: Search, user: User, format: Format) -> Iterator[str]:
    yield format.head
    for events in search.batches(BATCH):
        seen = seen_by(Viewer(user), events)
        yield format.write(list(map(_row, seen, passages_of(user, seen))))


def download(text: Iterator[str], format: Format, *, filename: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{filename}"'}
    return StreamingHttpResponse(_one_at_a_time(text), content_type=format.content_type, headers=headers)


async def _one_at_a_time(text: Iterator[str]) -> AsyncIterator[str]:
    """Under ASGI, Django would gather a plain iterator in memory before sending any of it."""
    while (chunk := await sync_to_async(lambda: next(text, None))()) is not None:
        yield chunk


def _row(seen: Seen, passages: Sequence[Shown]) -> dict[str, Any]:
    event = seen.event
    values = (
        event.pk,
        event.at.isoformat(),
        event.kind,
        seen.actor,
        Told(seen).subject,
        event.action_id and str(event.action_id),
        event.run_id and str(event.run_id),
        event.refs,
        seen.has_withheld or any(each.withheld for each in passages),
        seen.is_erased,
        seen.payload,
        [_passage(each) for each in passages],
        seen.missing_grant,
    )
    return dict(zip(COLUMNS, values, strict=True))


def _passage(shown: Shown) -> dict[str, Any]:
    if shown.withheld:
        return {"withheld": True}
    return {name: getattr(shown, name) for name in ("title", "heading", "text", "document", "version")}


def _as_json_lines(rows: Sequence[dict[str, Any]]) -> str:
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def csv_head(columns: Sequence[str]) -> str:
    """Without the byte order mark, Excel reads UTF-8 as a local code page."""
    return f"\ufeff{','.join(columns)}\r\n"


def as_csv(rows: Sequence[dict[str, Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([_cell(value) for value in row.values()] for row in rows)
    return text.getvalue()


def _cell(value: Any) -> str:
    """A leading apostrophe keeps a spreadsheet from reading text as a formula."""
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value, ensure_ascii=False)
    looks_like_a_formula = unicodedata.normalize("NFKC", value).lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if looks_like_a_formula or value.startswith(("\t", "\r", "\n")) else value


FORMATS = {
    "csv": Format("text/csv; charset=utf-8", csv_head(COLUMNS), as_csv),
    "jsonl": Format("application/jsonl", "", _as_json_lines),
}

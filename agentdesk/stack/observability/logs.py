"""Log lines that say which run and which action they concern."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from opentelemetry import trace

IDS = ("run_id", "action_id")
_EXTRAS = (*IDS, "job", "route", "method", "status", "outcome", "milliseconds")

_subject: ContextVar[Mapping[str, str] | None] = ContextVar("subject", default=None)


def ids_among(arguments: Mapping[str, object]) -> dict[str, str]:
    return {name: str(arguments[name]) for name in IDS if name in arguments}


@contextmanager
def about(ids: Mapping[str, str]) -> Iterator[None]:
    """Add these ids to whatever is logged inside. Later changes to the mapping count too."""
    token = _subject.set(ids)
    try:
        yield
    finally:
        _subject.reset(token)


class TextFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("{asctime} {levelname} {processName} {name}: {message}", style="{")

    def formatMessage(self, record: logging.LogRecord) -> str:
        return super().formatMessage(record) + "".join(f" {name}={id_}" for name, id_ in (_subject.get() or {}).items())


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "process": record.processName,
            "logger": record.name,
            "message": record.getMessage(),
            **(_subject.get() or {}),
            **{name: getattr(record, name) for name in _EXTRAS if hasattr(record, name)},
        }
        if (span := trace.get_current_span().get_span_context()).is_valid:
            line["trace_id"] = trace.format_trace_id(span.trace_id)
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)

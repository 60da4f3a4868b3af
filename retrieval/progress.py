"""Telling people how far a slow file has come."""

import time
from collections.abc import Callable

from django.core.management.base import OutputWrapper
from django.db.models import QuerySet

from agentdesk.core import live
from retrieval.models import Source, Upload

Progress = Callable[[str, str], None]
"""Takes a file's name, and a sentence such as "Reading page 3 of 40 with OCR"."""

_ON_A_PAGE_SECONDS = 1
_ON_A_TERMINAL_SECONDS = 2
_IN_A_LOG_SECONDS = 15


def stored_in(row: QuerySet[Source] | QuerySet[Upload]) -> Progress:
    """Keep it in the row's `progress`, and have open pages show it."""

    def store(name: str, sentence: str) -> None:
        row.update(progress=f"{name}: {sentence}" if row.model is Source else sentence)
        live.announce("knowledge")

    return _sparing(store, _ON_A_PAGE_SECONDS)


def printed_to(stream: OutputWrapper) -> Progress:
    def write(name: str, sentence: str) -> None:
        stream.write(f"{name}: {sentence}", style_func=str)  # Or it would have the colour of an error.
        stream.flush()

    return _sparing(write, _ON_A_TERMINAL_SECONDS if stream.isatty() else _IN_A_LOG_SECONDS)


def _sparing(show: Progress, seconds: float) -> Progress:
    due = time.monotonic()

    def report(name: str, sentence: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + seconds
            show(name, sentence)

    return report

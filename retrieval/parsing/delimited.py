"""CSV and TSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

from retrieval.parsing.blocks import Parsed, Unreadable
from retrieval.parsing.decoding import decode
from retrieval.parsing.tables import add_table

_SEPARATORS = "\t;,|"
_SAMPLE = 50_000


def parse(content: bytes) -> Parsed:
    parsed = Parsed()
    add_table(parsed, read_rows(decode(content)), alone=True)
    return parsed


def read_rows(text: str) -> Iterator[list[str]]:
    if hint := re.match(r'"?sep=(.)"?\n', text, re.IGNORECASE):
        text = text[hint.end() :]
    separator = hint[1] if hint else max(_SEPARATORS, key=lambda candidate: _fit(text[:_SAMPLE], candidate))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        yield from reader
    except csv.Error as error:
        raise Unreadable(f"Line {reader.line_num} cannot be read ({error}). Is a quote left open?") from error


def _fit(sample: str, separator: str) -> tuple[int, int]:
    """How many rows agree on a number of columns, and that number. Title rows and decimal commas do not sway it."""
    rows = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))

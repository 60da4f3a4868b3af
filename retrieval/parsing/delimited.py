"""CSV and TSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from retrieval.parsing.blocks import Parsed, Unreadable
from retrieval.parsing.decoding import decode
from retrieval.parsing.headers import heads_numbers, names_columns
from retrieval.parsing.tables import add_table

_SEPARATORS = "\t;,|"
_IN_PROSE = re.compile(r"[,;] |(?<=\d),(?=\d)")
_FENCED = re.compile(r"\A```\w*\n(.*)\n```\s*\Z", re.DOTALL)
_SAMPLE = 50_000
_END = "\x00"  # Decoded text never has it.


def parse(content: bytes) -> Parsed:
    parsed = Parsed()
    add_table(parsed, read_rows(decode(content, parsed)), alone=True)
    return parsed


def read_rows(text: str) -> Iterator[list[str]]:
    text = _FENCED.sub(r"\1", text)
    if hint := re.match(r'"?sep=(.)"?\n', text, re.IGNORECASE):
        text = text[hint.end() :]
    separator = hint[1] if hint else max(_SEPARATORS, key=lambda candidate: _fit(text[:_SAMPLE], candidate))
    # Tab-separated exports often quote nothing, so there a lone quote is just a character.
    if (line := _open_quote(text, separator)) and separator != "\t":
        raise Unreadable(
            f"A quote in the row at line {line} is never closed, so the rows after it cannot be told apart."
        )
    lines = io.StringIO(text)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, quotechar=None if line else '"')
    try:
        yield from reader
    except csv.Error as error:
        raise Unreadable(f"Line {reader.line_num} cannot be read ({error}). Is a quote left open?") from error


def _open_quote(text: str, separator: str) -> int:
    """The line of a row that swallows the rest of the file, or 0."""
    reader = csv.reader(io.StringIO(f"{text}\n{_END}"), delimiter=separator, skipinitialspace=True)
    line = 1
    with suppress(csv.Error):
        for row in reader:
            if row and row[-1].endswith(_END):
                return 0 if row == [_END] else line
            line = reader.line_num + 1
    return 0


def _fit(sample: str, separator: str) -> tuple[int, int]:
    """How many rows agree on a number of columns, and that number. Title rows and decimal commas do not sway it."""
    rows = list(csv.reader(io.StringIO(sample.lstrip("\n")), delimiter=separator, skipinitialspace=True))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    fit = max(((count, width) for width, count in widths.items()), default=(0, 0))
    return (0, 0) if fit[0] and _is_punctuation(sample, separator, rows, *fit) else fit


def _is_punctuation(sample: str, separator: str, rows: list[list[str]], count: int, width: int) -> bool:
    """In a file of one column nothing need be quoted, so "Lee, Ann" and "1,50" look like two cells."""
    if sum(len(row) > 1 for row in rows) == 1 and len(rows[0]) == 1:
        return True
    unquoted = re.sub(r'(?m)^".*"$', "", sample)
    if separator not in ",;" or separator in _IN_PROSE.sub("", unquoted):
        return False
    names, *body = (row for row in rows if len(row) == width)
    if names_columns(names) and any(heads_numbers(name, column, body) for column, name in enumerate(names)):
        return False
    has_title = len(rows) > 1 and not rows[1]
    return (len(rows[0]) == 1 and not has_title) or count <= sum(map(bool, rows)) / 2

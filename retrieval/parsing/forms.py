"""Tables of labels and values, whose first row names no columns."""

import re
from collections.abc import Sequence

from retrieval.parsing.headers import NO_VALUE, NUMERIC, Row, heads_numbers

_COLONS = (":", "：")
_LABELLED = re.compile(r"[^\W\d][^:]{0,40}: \S")
_PLAINLY_A_VALUE = re.compile(r".*\w@\w.*|https?://\S+|[A-Z]+[-/]?\d{3,}[-/\w]*|\d+ [A-Z].*, .*")
_OF_LABELS = re.compile(r"(field|item|category|kind|type)s?", re.IGNORECASE)
# Nothing in the shape of "Name, Ann; Limit, 500" tells it from "Plan, Price; Pro, 20". Only the words do.
_FIELD = re.compile(
    r"\b(account|action|address|age|amount|answer|approv(al|er|ed)|author|balance|buyer|category|city|client|code"
    r"|colou?r|comment|company|condition|contact|contract|cost|country|currency|customer|date|day|deadline|default"
    r"|definition|department|deposit|depot|description|detail|discount|due|duration|e-?mail|employee|end|example|fee"
    r"|field|hour|id|invoice|item|kind|level|limit|location|manager|meaning|method|model|name|no|note|number|order"
    r"|owner|payment|period|phone|plan|policy|postcode|price|priority|product|project|purpose|quantity|question|rate"
    r"|reason|reference|region|requirement|result|role|rule|size|start|status|subject|supplier|team|telephone|term"
    r"|time|title|total|type|unit|value|vendor|version|weight|zone)s?( \w{2} \w+| \(.*\))?\W*$",
    re.IGNORECASE,
)


def pairs_in(row: Row) -> int:
    """How many labels with a colon have their value beside them. It is 0 if the row holds anything else."""
    cells = [cell for cell in row if cell]
    shape = "".join("L" if cell.endswith(_COLONS) else "P" if _LABELLED.match(cell) else "v" for cell in cells)
    if len(cells) < 2 or not re.fullmatch(r"(L[vP]?|P)+", shape) or not (row[0] or "L" in shape):
        return 0
    return len(shape) - shape.count("L")


def pairs_text(row: Row) -> str:
    text = ""
    for cell in filter(None, row):
        text += f" {cell}" if text.endswith(_COLONS) and not cell.endswith(_COLONS) else f" | {cell}"
    return text.removeprefix(" | ")


def leading_form(rows: Sequence[Row]) -> int:
    """How many rows at the top are a form with colons, as the head of an order is above its lines."""
    end = 0
    for place, row in enumerate(rows):
        is_among_pairs = end > 1 if place + 1 == len(rows) else end and pairs_in(rows[place + 1])
        if pairs_in(row) or is_among_pairs:
            end = place + 1
        elif sum(map(bool, row)) > 1 and not (end and next(filter(None, row)).endswith(_COLONS)):
            break
    # "Plan:, Price" above rows of its own width is a row of names with a stray colon.
    if end == 1 < len(rows) and len(rows[0]) == len(rows[1]) == 2 and _FIELD.search(rows[0][1]):
        return 0
    return end


def has_value_for_name(row: Row) -> bool:
    """Markdown and many editors mark the first row as names even when it holds an address or an id."""
    return len(row) == 2 and bool(_PLAINLY_A_VALUE.fullmatch(row[1]))


def with_colons(rows: Sequence[Row]) -> list[list[str]]:
    """The rows with a colon after each label, if their words show a form that was written without any."""
    filled = [[cell for cell in row if cell] for row in rows]
    full = [cells for cells in filled if len(cells) > 1]
    if len(full) < 2 or any(len(cells) not in (2, 4, 6) for cells in full):
        return []
    labels, values = [cell for cells in full for cell in cells[::2]], full[0][1::2]
    if any(map(NUMERIC.fullmatch, labels)) or any(map(_FIELD.search, values)) or len(set(labels)) < len(labels):
        return []
    if _OF_LABELS.fullmatch(labels[0]) or (len(full) > 2 and heads_numbers(values[0], 1, full[1:])):
        return []
    known = [bool(_FIELD.search(label)) for label in labels]
    below = known[len(values) :]
    is_plain = all(map(_PLAINLY_A_VALUE.fullmatch, values)) and not heads_numbers(values[0], 1, full[1:])
    # Two columns are more often a table, which may have a row that happens to start with such a word.
    is_evident = sum(below) * 2 >= len(below) if len(values) > 1 else sum(below) * 3 >= len(below) * 2
    if not (known[0] and any(below) and (is_plain or is_evident)):
        return []
    return [
        [f"{cell.rstrip(':')}:" if not place % 2 and len(cells) > 1 else cell for place, cell in enumerate(cells)]
        for cells in filled
    ]


def may_be_form(names: Row, body: Sequence[Row], *, usually_headed: bool) -> bool:
    """Whether nothing shows that the first row of two columns names them."""
    if len(names) == 2 and all(names) and re.match(r"(?!(19|20)\d\d\b)[\d.,]+ ?\S{1,3}$", names[1]):
        return True  # Such as "400 V".
    if len(names) != 2 or not all(names) or _FIELD.search(names[1]) or heads_numbers(names[1], 1, body):
        return False
    if " " in names[1] and names[0].split()[0] == names[1].split()[0]:  # "Option A" is no label for "Option B".
        return False
    values = [row[1] for row in body if len(row) > 1 and not NO_VALUE.fullmatch(row[1])]
    is_mixed = any(map(NUMERIC.fullmatch, values)) and not all(re.search(r"\d", value) for value in values)
    has_figures = all(re.search(r"\d", value) for value in values)
    is_unknown = not (usually_headed or has_figures or _FIELD.search(names[0]))
    return is_mixed or is_unknown or has_value_for_name(names)

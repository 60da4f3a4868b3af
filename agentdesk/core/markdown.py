"""Markdown as our pages show it."""

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore

_MOST_COLUMNS_ON_A_PHONE = 3


def new_parser() -> MarkdownIt:
    # No raw HTML, and no images: loading one would tell another host what was read.
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")
    parser.core.ruler.push("folding", _fold_wide_tables)
    return parser


def _fold_wide_tables(state: StateCore) -> None:
    """A phone shows each row of a `folding` table as a block, with the column's name beside each cell."""
    names: list[str] = []
    for place, token in enumerate(state.tokens):
        if token.type == "table_open":
            table, names, cells = token, [], 0
        elif token.type == "th_open":
            names.append("".join(each.content for each in state.tokens[place + 1].children or ()))
        elif token.type == "td_open" and len(names) > _MOST_COLUMNS_ON_A_PHONE:
            table.attrSet("class", "folding")
            token.attrSet("data-label", names[cells % len(names)])
            cells += 1

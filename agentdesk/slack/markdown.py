"""Markdown as rich text, in which Slack reads no markup. A link to another site always shows where it leads."""

from collections.abc import Iterator

from markdown_it.tree import SyntaxTreeNode as Node

from agentdesk.core.markdown import new_parser
from agentdesk.slack.blocks import Block, page_link, paragraphs, span

_PARSER = new_parser()
_STYLES = {"strong": "bold", "em": "italic", "s": "strike", "heading": "bold", "code_inline": "code"}


def rendered(text: str) -> list[Block]:
    found: list[Block] = []
    prose: list[Block] = []
    for node in Node(_PARSER.parse(text)).children:
        if node.type == "blockquote":
            found += [*paragraphs(prose), *paragraphs(_spans(node), "rich_text_quote")]
            prose = []
        elif node.type in ("fence", "code_block"):
            found += [*paragraphs(prose), *paragraphs([span(node.content.rstrip())], "rich_text_preformatted")]
            prose = []
        elif spans := list(_spans(node)):
            prose += [span("\n\n"), *spans] if prose else spans
    return found + paragraphs(prose)


def _spans(node: Node, depth: int = 0, **style: bool) -> Iterator[Block]:
    style |= {_STYLES[node.type]: True} if node.type in _STYLES else {}
    match node.type:
        case "text" | "code_inline" | "fence" | "code_block" if node.content:
            yield span(node.content, **style)
        case "softbreak" | "hardbreak":
            yield span("\n" if node.type == "hardbreak" else " ")
        case "link":
            yield from _link(node, style)
        case "table":
            yield from _table(node)
        case "bullet_list" | "ordered_list":
            for place, item in enumerate(node.children):
                mark = f"{int(node.attrs.get('start', 1)) + place}." if node.type == "ordered_list" else "•"
                yield span(("\n" if place else "") + "    " * depth + f"{mark} ")
                yield from _spans(item, depth + 1, **style)
        case _:
            for place, child in enumerate(node.children):
                if place and node.type in ("list_item", "blockquote"):
                    yield span("\n")
                yield from _spans(child, depth, **style)


def _link(node: Node, style: dict[str, bool]) -> Iterator[Block]:
    url, words = str(node.attrs["href"]), _words(node)
    if not url.startswith(("http://", "https://", "mailto:", "/")):
        yield span(words or url, **style)
        return
    link = page_link(url, url) if url.startswith("/") else {"type": "link", "url": url}
    link["text"] = link["url"].removeprefix("mailto:")
    yield from [link] if words in ("", link["text"]) else [span(f"{words} (", **style), link, span(")", **style)]


def _table(node: Node) -> Iterator[Block]:
    """A line for each row, which reads on a phone too. Beyond two columns, each cell has its column's name."""
    head, *rows = [row.children for part in node.children for row in part.children]
    names = [_words(cell) for cell in head]
    is_wide = len(names) > 2
    lines = [[span(": ".join(filter(None, names)), italic=True)]] if any(names) and not (is_wide and rows) else []
    for row in rows:
        line = [span("• ")]
        for place, (name, cell) in enumerate(zip(names, row, strict=True)):
            line += [span(" · " if is_wide else ": ")] if place else []
            line += [span(f"{name}: ", italic=True)] if is_wide and name else []
            line += _spans(cell) if place else _spans(cell, bold=True)
        lines.append(line)
    yield from [each for line in lines for each in (span("\n"), *line)][1:]


def _words(node: Node) -> str:
    return "".join(each.content for each in node.walk() if each.type in ("text", "code_inline"))

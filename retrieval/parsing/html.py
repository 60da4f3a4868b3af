"""HTML, without the furniture around its content."""

import re
from dataclasses import replace
from typing import Any

import lxml.html
from lxml import etree

from retrieval.parsing.blocks import Parsed, Unreadable, squeeze
from retrieval.parsing.decoding import decode
from retrieval.parsing.headers import SPANNED
from retrieval.parsing.inline import is_decoration, text_of, write_out
from retrieval.parsing.labels import numeral
from retrieval.parsing.tables import add_table

_FURNITURE = """
    //script | //style | //noscript | //template | //svg | //iframe | //nav | //dialog
    | //button[not(ancestor::h2 or ancestor::h3 or ancestor::h4)]
    | (//header | //footer | //aside)[not(ancestor::main or ancestor::article)][not(self::header and .//h1)]
    | //*[@hidden or @aria-hidden='true' or contains(translate(@style, ' ', ''), 'display:none')]
    | //*[@role='navigation' or @role='banner' or @role='contentinfo' or @role='search']
"""
_FURNITURE_NAME = re.compile(r"(site-|main-|top-)?(nav|navbar|navigation|menu|sidebar|breadcrumbs?|footer|cookie-\w+)")
_BLOCK = re.compile(
    r"address|article|aside|blockquote|body|caption|dd|details|div|dl|dt|fieldset|figcaption|figure|footer|form|header"
    r"|hr|li|main|ol|p|pre|section|summary|table|td|th|tr|ul"
)


def parse(content: bytes) -> Parsed:
    parsed = Parsed()
    if (page := _tree(decode(content, parsed))) is not None:
        title = squeeze(page.findtext("head/title") or "")
        _unfold(page)
        _drop_furniture(page)
        main = page.xpath("//main | //*[@role='main']")
        read_tree(parsed, main[0] if len(main) == 1 else page)
        parsed.title = parsed.title or title
    return parsed


def read_fragment(parsed: Parsed, markup: str) -> None:
    """Add HTML that is all content, such as an email's body."""
    if (page := _tree(markup)) is not None:
        etree.strip_elements(page, "script", "style", with_tail=False)
        read_tree(parsed, page)


def read_tree(parsed: Parsed, root: Any) -> None:
    reader = _Reader(parsed)
    reader.visit(root)
    reader.flush()
    # A mail's own pictures are read from its parts.
    if count := sum(not is_decoration(each) for each in root.xpath(".//img[not(starts-with(@src, 'cid:'))]")):
        parsed.warnings.append(f"{count} picture{' was' if count == 1 else 's were'} not read, beyond any description.")


def _tree(markup: str) -> Any:
    # lxml reads control characters, but refuses to write a text that has one.
    markup = re.sub(r"[\x00-\x08\x0e-\x1f\ufffe\uffff]", "", re.sub(r"[\v\f]", " ", markup))
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    try:
        page: Any = lxml.html.document_fromstring(markup.encode(errors="replace"), parser=parser)
    except etree.ParserError:  # It has no elements at all.
        return None
    if any("depth" in error.message.lower() for error in parser.error_log):  # The parser drops the rest.
        raise Unreadable("Its tags are nested too deeply. Are they left open?")
    etree.strip_tags(page, "font")  # Old pages leave hundreds of these open.
    write_out(page)
    return page


def _unfold(page: Any) -> None:
    """Accordions and tabs hide their text only until a click, and a question is often the button that opens it."""
    panels = {element.get("id"): element for element in page.xpath("//*[@id]")}
    for control in page.xpath("//*[@aria-controls][not(@aria-haspopup)]"):
        if (panel := panels.get(control.get("aria-controls"))) is not None and not _is_links(panel):
            for name in ("hidden", "aria-hidden", "style"):
                panel.attrib.pop(name, None)
            if control.tag == "button":
                control.tag = "div"


def _is_links(element: Any) -> bool:
    return len(squeeze("".join(element.xpath(".//a//text()")))) * 2 >= len(squeeze(element.text_content()))


def _drop_furniture(page: Any) -> None:
    named = [
        element
        for element in page.xpath("//body//*[@id or @class][not(.//main or .//article or .//h1)]")
        if any(map(_FURNITURE_NAME.fullmatch, f"{element.get('id', '')} {element.get('class', '')}".lower().split()))
    ]
    for element in [*page.xpath(_FURNITURE), *named]:
        if element.getparent() is not None:
            element.drop_tree()


class _Reader:
    def __init__(self, parsed: Parsed) -> None:
        self.parsed = parsed
        self.line: list[str] = []
        self.bullet = ""
        self.depth = 0
        """That of running text. What follows an item's first line stands one deeper than the item."""
        self.item_depth = 1
        self.markers: dict[Any, str] = {}

    def flush(self) -> None:
        if text := "".join(self.line).strip():
            self.parsed.add(self.bullet + text, depth=self.depth - bool(self.bullet))
            self.bullet = ""
        self.line = []

    def visit(self, element: Any) -> None:
        tag = element.tag
        if re.fullmatch(r"h[1-6]", tag):
            self.flush()
            self.parsed.heading(int(tag[1]), text_of(element).strip(" ¶#"))
        elif tag == "table" and _holds_data(element):
            self.flush()
            self._add_table(element)
        elif tag == "pre":
            self.flush()
            self.parsed.add(element.text_content(), depth=self.depth)
        elif tag == "br":
            self.line.append("\n")
        elif tag != "head" and not (tag == "figcaption" and any(map(_holds_data, element.xpath("..//table")))):
            self._visit_children(element)

    def _visit_children(self, element: Any) -> None:
        if is_block := _BLOCK.fullmatch(element.tag):
            self.flush()
        outside = self.depth, self.item_depth
        self._enter(element)
        self.line.append((element.text or "").replace("\n", " "))
        for child in element:
            self.visit(child)
            self.line.append((child.tail or "").replace("\n", " "))
        if is_block:
            self.flush()
        if element.tag == "li":
            self.bullet = ""
        self.depth, self.item_depth = outside

    def _enter(self, element: Any) -> None:
        tag, parent = element.tag, element.getparent()
        if tag == "ol":
            self.markers |= _numbers(element)
        if tag == "li":
            self.bullet = self.markers.get(element, "- ")
            self.depth = self.item_depth = self.item_depth + 1
        elif tag in ("ul", "ol") and parent.tag in ("ul", "ol"):  # Editors nest a list beside its item.
            self.item_depth += 1
        elif tag == "dd" or (tag == "details" and element.find("summary") is not None):
            self.depth, self.item_depth = self.depth + 1, self.depth + 2
        elif tag == "summary" and parent.tag == "details":
            self.depth -= 1

    def _add_table(self, table: Any) -> None:
        start = len(self.parsed.blocks)
        captions = table.xpath("ancestor::figure[1]/figcaption | caption")
        shapes = [" ".join(cell.tag for cell in row.xpath("td | th")) for row in table.iter("tr")]
        rows = _rows(table)
        if all(re.fullmatch(r"th td( th td)*", shape) for shape in shapes):
            rows = [
                [f"{cell.rstrip(':')}:" if cell and not at % 2 else cell for at, cell in enumerate(row)] for row in rows
            ]
        is_head = table.xpath("thead/tr[1][count(*) > 1]") or shapes[0] == "th th"
        add_table(self.parsed, rows, headed=bool(is_head) and any(rows[0]), caption="\n".join(map(text_of, captions)))
        self.parsed.blocks[start:] = [replace(block, depth=self.depth) for block in self.parsed.blocks[start:]]


def _numbers(listing: Any) -> dict[Any, str]:
    """The marker that a browser draws before each item."""
    items = listing.findall("li")
    step = -1 if "reversed" in listing.attrib else 1
    number = _integer(listing.get("start"), len(items) if step < 0 else 1)
    style = re.search(r"(lower|upper)-(alpha|latin|roman)", listing.get("style", ""))
    styled = style and getattr("i" if style[2] == "roman" else "a", style[1])()
    markers = {}
    for item in items:
        number = _integer(item.get("value"), number)
        markers[item] = f"{numeral(number, item.get('type') or styled or listing.get('type', '1'))}. "
        number += step
    return markers


def _integer(text: str | None, otherwise: int) -> int:
    return int(text) if text and re.fullmatch(r"\s*-?\d{1,9}\s*", text) else otherwise


def _holds_data(table: Any) -> bool:
    """Tables that only lay out a page hold other tables or headings, or have a single row."""
    if table.get("role") == "presentation":
        return False
    return not table.xpath(".//table | .//h1 | .//h2 | .//h3") and len(table.xpath(".//tr")) > 1


def _rows(table: Any) -> list[list[str]]:
    rows = []
    hanging: dict[int, tuple[str, int]] = {}
    for number, row in enumerate(table.iter("tr")):
        cells = {column: text for column, (text, last_row) in hanging.items() if last_row >= number}
        column = 0
        for cell in row.xpath("td | th"):
            while column in cells:
                column += 1
            for text in [text_of(cell), *[SPANNED] * (_span(cell, "colspan") - 1)]:
                cells[column] = text
                hanging[column] = (text, number + _span(cell, "rowspan") - 1)
                column += 1
        rows.append([cells.get(column, "") for column in range(max(cells, default=-1) + 1)])
    return rows


def _span(cell: Any, attribute: str) -> int:
    return min(max(_integer(cell.get(attribute), 1), 1), 100)

"""HTML, without the furniture around its content."""

import re
from typing import Any

import lxml.html
from lxml import etree

from retrieval.parsing.blocks import Parsed, Unreadable, marked, squeeze
from retrieval.parsing.decoding import decode
from retrieval.parsing.headers import SPANNED
from retrieval.parsing.tables import add_table

_FURNITURE = """
    //script | //style | //noscript | //template | //svg | //iframe | //nav | //select | //dialog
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
_CHARSET = re.compile(rb"""(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)


def parse(content: bytes) -> Parsed:
    declared = _CHARSET.search(content[:2048])
    parsed = Parsed()
    if (page := _tree(decode(content, declared[1].decode() if declared else None))) is not None:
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


def _tree(markup: str) -> Any:
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    try:
        page: Any = lxml.html.document_fromstring(markup.encode(errors="replace"), parser=parser)
    except etree.ParserError:  # It has no elements at all.
        return None
    if any("depth" in error.message.lower() for error in parser.error_log):  # The parser drops the rest.
        raise Unreadable("Its tags are nested too deeply. Are they left open?")
    etree.strip_tags(page, "font")  # Old pages leave hundreds of these open.
    for element in list(page.iter("sup")):
        element.text = marked(element.text_content(), raised=True)
        del element[:]
    for element in list(page.iter("s", "del", "strike")):
        if element.text_content().strip() and not element.xpath(".//p | .//div | .//li | .//td"):
            element.text = marked(element.text_content(), struck=True)
            del element[:]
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

    def flush(self) -> None:
        if text := "".join(self.line).strip():
            self.parsed.add(self.bullet + text)
            self.bullet = ""
        self.line = []

    def visit(self, element: Any) -> None:
        tag = element.tag
        if re.fullmatch(r"h[1-6]", tag):
            self.flush()
            self.parsed.heading(int(tag[1]), _text(element).strip(" ¶#"))
        elif tag == "table" and _holds_data(element):
            self.flush()
            self.parsed.add(element.findtext("caption") or "")
            add_table(self.parsed, _rows(element), headed=bool(element.xpath("thead/tr[1][count(*) > 1]")))
        elif tag == "pre":
            self.flush()
            self.parsed.add(element.text_content())
        elif tag == "br":
            self.line.append("\n")
        elif tag != "head":
            self._visit_children(element)

    def _visit_children(self, element: Any) -> None:
        if is_block := _BLOCK.fullmatch(element.tag):
            self.flush()
        if element.tag == "li":
            self.bullet = _bullet(element)
        self.line.append((element.text or "").replace("\n", " "))
        for child in element:
            self.visit(child)
            self.line.append((child.tail or "").replace("\n", " "))
        if is_block:
            self.flush()
        if element.tag == "li":
            self.bullet = ""


def _bullet(item: Any) -> str:
    parent = item.getparent()
    if parent.tag != "ol":
        return "- "
    start = parent.get("start", "1")
    return f"{(int(start) if start.isdecimal() else 1) + parent.index(item)}. "


def _holds_data(table: Any) -> bool:
    """Tables that only lay out a page hold other tables or headings, or have a single row."""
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
            for text in [_text(cell), *[SPANNED] * (_span(cell, "colspan") - 1)]:
                cells[column] = text
                hanging[column] = (text, number + _span(cell, "rowspan") - 1)
                column += 1
        rows.append([cells.get(column, "") for column in range(max(cells, default=-1) + 1)])
    return rows


def _span(cell: Any, attribute: str) -> int:
    value = cell.get(attribute, "1")
    return min(max(int(value), 1), 100) if value.isdecimal() else 1


def _text(element: Any) -> str:
    for inner in element.iter("br", "p", "div", "li"):
        inner.tail = f" {inner.tail or ''}"
    return squeeze(element.text_content())

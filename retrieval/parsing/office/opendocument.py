"""ODT, ODS and ODP, and their templates."""

import re
from copy import deepcopy
from typing import Any

from lxml import etree

from retrieval.parsing.blocks import NEEDS_PASSWORD, Parsed, Unreadable
from retrieval.parsing.office.containers import Package, attribute, find_all, make, remove, rename
from retrieval.parsing.office.model import BREAK, CAPTION, HEADED, TITLE, UNREAD, Reader, left_out, sections
from retrieval.parsing.office.slides import add_slide, shape_mark

_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_FONT = "{urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0}font-"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_POINTS = {"cm": 28.35, "mm": 2.835, "in": 72, "pt": 1, "pc": 12, "px": 0.75}


def read(parsed: Parsed, content: bytes) -> None:
    package = Package(content)
    if "META-INF/manifest.xml" in package.names and find_all(package.xml("META-INF/manifest.xml"), "encryption-data"):
        raise Unreadable(NEEDS_PASSWORD)
    roots = [package.xml(name) for name in ("content.xml", "styles.xml") if name in package.names]
    styles = {attribute(style, "name"): style for root in roots[::-1] for style in find_all(root, "style")}
    for root in roots:
        _recode(root)
    body = roots[0].find("{*}body")[0]
    _spell_out(package, body)
    if body.tag.endswith("}spreadsheet"):
        _read_sheets(parsed, package, body, styles)
    elif body.tag.endswith("}presentation"):
        _read_slides(parsed, package, body, styles)
    else:
        _read_text(parsed, package, body, styles)


def _paragraph(text: str) -> Any:
    return make(etree.Element(f"{_TEXT}p"), "p", text)


def _has(styles: dict[str, Any], element: Any, name: str, value: str) -> bool:
    return any(attribute(group, name) == value for group in styles.get(attribute(element, "style-name"), ()))


def _recode(root: Any) -> None:
    for style in find_all(root, "text-properties"):
        etree.strip_attributes(style, f"{_FONT}weight", f"{_FONT}style")
        if rise := attribute(style, "text-position"):
            style.set(f"{_FONT}weight", "normal" if rise.startswith(("0", "-", "sub")) else "bold")
        if attribute(style, "display") == "none":
            style.set(f"{_FONT}style", "italic")


def _spell_out(package: Package, body: Any) -> None:
    for frame in find_all(body, "frame"):
        if frame.find("{*}table") is not None:
            remove(*frame.findall("{*}image"))  # It only pictures the table.
        for embedded in (*frame.findall("{*}object"), *frame.findall("{*}object-ole")):
            part = f"{attribute(embedded, 'href').removeprefix('./').rstrip('/')}/content.xml"
            inner = package.xml(part) if part in package.names else embedded
            if not find_all(inner, "math"):
                frame[:] = [make(frame, "text-box")]
                frame[0].extend(_chart(inner) or [_paragraph(f"{UNREAD}An embedded object")])
    for table in find_all(body, "table"):
        is_headed = (
            len(table.findall("{*}table-header-rows/*")) == 1 or attribute(table, "use-first-row-styles") == "true"
        )
        if is_headed and (first := table.find(".//{*}table-cell")) is not None:
            first.append(_paragraph(HEADED))
    for box in find_all(body, "fieldmark"):
        states = [attribute(each, "value") for each in box if attribute(each, "name") == "Checkbox_Checked"]
        box.text = ("☒ " if "true" in states else "☐ ") if "CHECKBOX" in attribute(box, "type") else None
    for control in body.findall(".//{*}p/{*}control"):
        control.getparent().addnext(_paragraph(f"{UNREAD}A form control"))


def _chart(root: Any) -> list[Any]:
    """A chart keeps its values in a table of its own."""
    if (table := root.find(".//{*}chart/{*}table")) is None:
        return []
    remove(*table.findall(".//{*}g"))
    for cell in find_all(table, "table-cell"):
        if attribute(cell, "value") == "NaN":
            cell.clear()
    remove(*(row for row in find_all(table, "table-row") if not any(map(len, row[1:]))))
    title = " ".join("".join(line.itertext()) for line in root.findall(".//{*}chart/{*}title/{*}p"))
    return [_paragraph(CAPTION + title), deepcopy(table)]


def _read_text(parsed: Parsed, package: Package, body: Any, styles: dict[str, Any]) -> None:
    remove(*find_all(body, "table-of-content", "tracked-changes"))
    for section in find_all(body, "section"):
        if attribute(section, "display") == "none":
            section[:] = [_paragraph(f"{UNREAD}A hidden section")]
    for paragraph in find_all(body, "p", "h"):
        name = attribute(paragraph, "style-name")
        if "Title" in (name, attribute(styles.get(name), "parent-style-name")):
            paragraph.text = TITLE + (paragraph.text or "")
        for shape in paragraph.findall("{*}custom-shape"):  # Left inside, it would run into the sentence.
            rename(shape, "frame")
            shape.append(box := make(shape, "text-box"))
            box.extend(shape[:-1])
        if paragraph.find(".//{*}annotation") is not None:
            paragraph.addnext(_paragraph(f"{UNREAD}A comment"))
    etree.strip_elements(body, "{*}annotation", with_tail=False)
    body.append(_paragraph(BREAK))
    for page in find_all(package.xml("styles.xml"), "master-page") if "styles.xml" in package.names else ():
        etree.strip_elements(page, "{*}image")
        body.extend(block for margin in page if attribute(margin, "display") != "false" for block in list(margin))
    document = package.document("odt")
    Reader(parsed, document, recoded=True).add_text(*sections(document.blocks))
    parsed.title = parsed.title or package.title


def _read_slides(parsed: Parsed, package: Package, body: Any, styles: dict[str, Any]) -> None:
    pages = body.findall("{*}page")
    etree.strip_elements(body, "{*}page-number", with_tail=False)
    for page in pages:
        for shape in [each for group in (page, *find_all(page, "g")) for each in group if attribute(each, "width")]:
            shape.addprevious(_text_box(page, shape_mark(*_box(shape))))
        page.append(_text_box(page, shape_mark()))
        page.insert(0, frame := _text_box(page, BREAK))
        frame.set("{urn:oasis:names:tc:opendocument:xmlns:presentation:1.0}class", "title")  # Titles come first.
    document = package.document("odp")
    reader = Reader(parsed, document, recoded=True)
    for number, (page, blocks) in enumerate(zip(pages, sections(document.blocks)[1:], strict=True), 1):
        add_slide(reader, number, blocks, hidden=_has(styles, page, "visibility", "hidden"))
        if find_all(page, "annotation"):
            left_out(parsed, "A comment")


def _text_box(page: Any, text: str) -> Any:
    (frame := make(page, "frame/text-box"))[0].append(_paragraph(text))
    return frame


def _box(shape: Any) -> list[float]:
    """A turned shape has its corner at the end of its transform."""
    lengths = " ".join(attribute(shape, name) for name in ("transform", "x", "y", "width", "height"))
    found = re.findall(rf"(-?\d*\.?\d+)({'|'.join(_POINTS)})", lengths)
    return [0, 0, 0, 0, *(float(number) * _POINTS[unit] for number, unit in found)][-4:]


def _read_sheets(parsed: Parsed, package: Package, body: Any, styles: dict[str, Any]) -> None:
    for sheet in body.findall("{*}table"):
        if _has(styles, sheet, "display", "false"):
            parsed.warnings.append(f"The hidden sheet “{attribute(sheet, 'name')}” was left out.")
            remove(sheet)
            continue
        for what in _strip_sheet(sheet):
            left_out(parsed, what, f"on the sheet “{attribute(sheet, 'name')}”")
    for cell in find_all(body, "table-cell"):  # The year comes first, because 03/04 is two different days.
        if (day := attribute(cell, "date-value")) and len(cell):
            cell[0].text = re.sub(r"^\d+[./-]\d+[./-]\d+", day[:10], cell[0].text or "")
    name = attribute(body.find("{*}table"), "name")  # anydoc does not name an only sheet.
    document = package.document("ods")
    reader = Reader(parsed, document, recoded=True)
    for block in document.blocks:
        name = reader.text(block) or name
        reader.add_sheet(name, [block])


def _strip_sheet(sheet: Any) -> list[str]:
    """Empty the rows and columns that are hidden, and not just filtered or folded. Returns what is not read."""
    unread = ["A comment" for _ in find_all(sheet, "annotation")]
    unread += ["A picture, chart or text box" for _ in find_all(sheet, "frame", "custom-shape", "control")]
    etree.strip_elements(sheet, "{*}annotation", "{*}frame", "{*}custom-shape", with_tail=False)

    def is_hidden(line: Any) -> bool:
        return attribute(line, "visibility") == "collapse" and not line.getparent().tag.endswith("-group")

    def numbered(cells: Any) -> Any:
        place = 0
        for cell in cells:
            yield range(place, place := place + int(cell.get(f"{_TABLE}number-columns-repeated", 1))), cell

    hidden = {
        place for places, column in numbered(find_all(sheet, "table-column")) if is_hidden(column) for place in places
    }
    for row in find_all(sheet, "table-row"):
        for places, cell in numbered(row) if hidden or is_hidden(row) else ():
            if len(cell) and (is_hidden(row) or hidden.issuperset(places)):  # Emptied, so that merges keep their reach.
                unread.append("A hidden row" if is_hidden(row) else "A hidden column")
                cell[:] = []
                etree.strip_attributes(cell, "{*}value-type")
    return unread

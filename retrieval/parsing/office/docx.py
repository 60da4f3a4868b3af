"""DOCX and its templates."""

import re
from copy import deepcopy
from typing import Any

from lxml import etree

from retrieval.parsing.blocks import Parsed
from retrieval.parsing.office.containers import Package, attribute, find_all, make, remove, rename
from retrieval.parsing.office.drawings import prepare_drawings
from retrieval.parsing.office.model import BREAK, CAPTION, DEEPER, HEADED, PADDED, TITLE, UNREAD, Reader, sections

_OFF = ("0", "false", "off")
_SYMBOLS = {
    "Symbol": dict(zip(["a3", "b3", "b1", "b4", "b8", "b9", "b0", "6d", "2d", "ae"], "≤≥±×÷≠°µ-→", strict=True)),
    "Wingdings": dict(zip(["fe", "fd", "78", "a8", "6f", "71", "fc", "fb", "e0"], "☒☒☒☐☐☐✓✗→", strict=True)),
    "Wingdings 2": dict(zip(["52", "53", "54", "a3", "50", "4f"], "☒☒☒☐✓✗", strict=True)),
}
_LOOKS = "rFonts sz szCs bCs iCs lang color spacing ind jc tabs shd tcW tcBorders tcMar vAlign cnfStyle proofErr"
"""Most of a long document's elements. They would count against the two million that anydoc accepts."""
_UNREAD = {"commentReference": "A comment", "altChunk": "An inserted file", "control": "A form control"}


def read(parsed: Parsed, content: bytes) -> None:
    package = Package(content)
    body = package.xml(package.main).find("{*}body")
    body.append(make(body, "p/r/t", BREAK))
    for margin in package.linked(package.main, "header", "footer"):
        # Their pictures are logos, and would be looked up among those of the body.
        remove(*find_all(margin, "blip", "imagedata", "docPr"))
        body.extend(margin)
    sheets = package.linked(package.main, "styles")
    styles = {attribute(style, "styleId"): style for sheet in sheets for style in find_all(sheet, "style")}
    for root in (body, *package.linked(package.main, "footnotes", "endnotes"), *sheets):
        _accept_changes(root)
        _mark_headers(root, styles)
        _spell_out(root)
        _mark_styles(root, styles)
        _recode(root)
    for numbering in package.linked(package.main, "numbering"):
        _join_lists(body, numbering, styles)
        _pad_numbers(numbering)
    prepare_drawings(package, package.main)
    document = package.document("docx")
    Reader(parsed, document, recoded=True).add_text(*sections(document.blocks))
    parsed.title = parsed.title or package.title


def _accept_changes(root: Any) -> None:
    """anydoc skips deleted words, but would keep their empty row, and count their paragraph in its list."""
    for mark in find_all(root, "del", "moveFrom"):
        owner = next(mark.iterancestors("{*}p", "{*}tr"), None) if not len(mark) else None
        if owner is not None and owner.getparent() is not None:
            kept = [text for text in find_all(owner, "t") if next(text.iterancestors("{*}moveFrom"), None) is None]
            if not kept or mark.getparent().tag.endswith("}trPr"):
                remove(owner)
    etree.strip_elements(root, "{*}sdtPr", "{*}sdtEndPr", "{*}rt", "{*}rPrChange", "{*}pPrChange")
    etree.strip_tags(root, "{*}sdt", "{*}sdtContent", "{*}customXml", "{*}ins", "{*}moveTo")


def _recode(root: Any) -> None:
    etree.strip_elements(root, *(f"{{*}}{name}" for name in ("b", "i", *_LOOKS.split())))
    for switch in find_all(root, "vanish", "dstrike", "vertAlign"):
        if attribute(switch) not in (*_OFF, "baseline", "subscript"):
            rename(switch, {"vanish": "i", "dstrike": "strike", "vertAlign": "b"}[etree.QName(switch).localname])
            switch.attrib.clear()


def _spell_out(root: Any) -> None:
    """Put what anydoc would pass over into forms that it reads."""
    for either in find_all(root, "AlternateContent"):
        if len(either) and find_all(either[0], "txbxContent", "blip"):
            either[:] = either[0][:]
            rename(either, "chosen")
    etree.strip_tags(root, "{*}chosen")
    for sign in find_all(root, "noBreakHyphen", "sym", "ruby"):
        code = int(attribute(sign, "char") or "20", 16)
        symbol = _SYMBOLS.get(attribute(sign, "font"), {}).get(f"{code % 256:x}", chr(max(code, 32)))
        text = "-" if sign.tag.endswith("Hyphen") else "".join(sign.itertext()).strip() or symbol
        sign.getparent().replace(sign, make(root, "t", text))
    for field in find_all(root, "checkBox", "ddList"):
        states = [*find_all(field, "checked", "result"), *find_all(field, "default")]
        state = (attribute(states[0]) or "1") if states else "0"
        choices = [attribute(entry) for entry in find_all(field, "listEntry")]
        text = choices[int(state)] if choices else "☐ " if state in _OFF else "☒ "
        field.getparent().getparent().addprevious(make(root, "t", text))
    for drawing in find_all(root, "drawing", "pict"):
        if (paragraph := next(drawing.iterancestors("{*}p"), None)) is not None:
            _spell_out_drawing(drawing, paragraph)
    for element in find_all(root, *_UNREAD):
        what = make(root, "p/r/t", UNREAD + _UNREAD[etree.QName(element).localname])
        if (paragraph := next(element.iterancestors("{*}p"), None)) is None:
            element.addnext(what)
        else:
            _attach(paragraph, what)


def _spell_out_drawing(drawing: Any, paragraph: Any) -> None:
    boxes = [box for box in find_all(drawing, "txbxContent") if next(box.iterancestors("{*}p")) is paragraph]
    pictures = [picture for picture in find_all(drawing, "blip") if next(picture.iterancestors("{*}p")) is paragraph]
    for box in boxes:  # Left where it is anchored, it would cut a sentence in two.
        _attach(paragraph, *box)
    for picture in pictures[0 if boxes else 1 :]:  # Of a group, anydoc takes the text or else the first picture.
        paragraph.append(run := make(paragraph, "r/drawing"))
        run[0].append(deepcopy(picture))
    for art in find_all(drawing, "textpath"):
        _attach(paragraph, make(paragraph, "p/r/t", art.get("string", "")))
    if any("chartex" in data.get("uri", "") for data in find_all(drawing, "graphicData")):
        _attach(paragraph, make(paragraph, "p/r/t", f"{UNREAD}A chart"))


def _attach(paragraph: Any, *blocks: Any) -> None:
    """Add blocks after a paragraph, as a text box, which does not end the list that the paragraph is in."""
    paragraph.append(run := make(paragraph, "r/pict/txbxContent"))
    run[0][0].extend(blocks)


def _mark_styles(root: Any, styles: dict[str, Any]) -> None:
    names = {key: attribute(style.find("{*}name")).lower() for key, style in styles.items()}
    for paragraph in find_all(root, "p"):
        name = names.get(attribute(paragraph.find("{*}pPr/{*}pStyle")), "")
        if re.fullmatch(r"toc (\d|heading)", name):
            remove(paragraph)
        elif nested := re.fullmatch(r"list (?:bullet|number) (\d)", name):
            if attribute(paragraph.find("{*}pPr/{*}numPr/{*}ilvl")) in ("", "0"):
                paragraph.insert(1, make(root, "r/t", DEEPER * (int(nested[1]) - 1)))
        elif name == "title" or (
            name == "caption" and not re.match(r"\W*(fig|abb|illu)", "".join(paragraph.itertext()), re.I)
        ):
            paragraph.insert(1, make(root, "r/t", TITLE if name == "title" else CAPTION))


def _mark_headers(root: Any, styles: dict[str, Any]) -> None:
    """A first row names the columns if it alone is set apart: repeated on each page, bold, shaded or so styled."""
    for table in find_all(root, "tbl"):
        if len(rows := table.findall("{*}tr")) < 2 or (first := rows[0].find("{*}tc/{*}p")) is None:
            continue
        style = styles.get(attribute(table.find("{*}tblPr/{*}tblStyle")), ())
        is_styled = attribute(table.find("{*}tblPr/{*}tblLook"), "firstRow") not in _OFF and any(
            attribute(part, "type") == "firstRow" for part in style
        )
        if (is_styled or _stands_out(rows[0])) and not _stands_out(rows[1]):
            first.append(make(root, "r/t", HEADED))


def _stands_out(row: Any) -> bool:
    def has(element: Any, path: str, name: str = "val") -> bool:
        return any(attribute(each, name).lower() not in (*_OFF, "auto", "ffffff") for each in element.iterfind(path))

    cells = [cell for cell in row.iterfind("{*}tc") if find_all(cell, "t")]
    return has(row, "{*}trPr/{*}tblHeader") or all(
        has(cell, ".//{*}r/{*}rPr/{*}b") or has(cell, "{*}tcPr/{*}shd", "fill") for cell in cells
    )


def _join_lists(body: Any, numbering: Any, styles: dict[str, Any]) -> None:
    """Word counts on through all the lists of one definition until one restarts it. anydoc counts each apart."""
    lists = {attribute(each, "numId"): each for each in numbering.findall("{*}num")}
    counting: dict[str, str] = {}
    for properties in body.findall(".//{*}p/{*}pPr"):
        style = styles.get(attribute(properties.find("{*}pStyle")))
        own = properties.find("{*}numPr/{*}numId")
        mark = own if own is not None or style is None else style.find("{*}pPr/{*}numPr/{*}numId")
        if (used := lists.get(attribute(mark))) is None:
            continue
        definition, overrides = (
            attribute(used.find("{*}abstractNumId")),
            [each for each in find_all(used, "lvlOverride") if len(each)],
        )
        if any(attribute(override, "ilvl") == "0" for override in overrides) and not find_all(used, "lvl"):
            counting[definition] = attribute(mark)
        elif not overrides and counting.setdefault(definition, attribute(mark)) != attribute(mark):
            if own is None:
                own = make(body, "numId")
                if properties.find("{*}numPr") is None:
                    properties.append(make(body, "numPr"))
                properties.find("{*}numPr").append(own)
            own.set(etree.QName(body, "val"), counting[definition])


def _pad_numbers(numbering: Any) -> None:
    for level in find_all(numbering, "lvl"):
        if attribute(level.find("{*}numFmt")) == "decimalZero":
            place = f"%{int(attribute(level, 'ilvl')) + 1}"
            for pattern in find_all(level.getparent(), "lvlText"):
                pattern.set(etree.QName(level, "val"), attribute(pattern).replace(place, PADDED + place))

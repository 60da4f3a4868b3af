"""PPTX and its shows and templates. A slide is a page."""

from typing import Any

from lxml import etree

from retrieval.parsing.blocks import Parsed, marked
from retrieval.parsing.office.containers import Package, attribute, find_all, make, remove
from retrieval.parsing.office.drawings import prepare_drawings
from retrieval.parsing.office.model import BREAK, HEADED, Reader, left_out, sections

_UNREAD = {"comments": "A comment", "chartEx": "A chart", "media": "A recording", "control": "A form control"}
_BREAK = (
    '<sp xmlns="http://schemas.openxmlformats.org/presentationml/2006/main"><txBody>'
    '<p xmlns="http://schemas.openxmlformats.org/drawingml/2006/main">'
    f"<pPr><buNone/></pPr><r><t>{BREAK}</t></r></p></txBody></sp>"
)


def read(parsed: Parsed, content: bytes) -> None:
    package = Package(content)
    links = package.links(package.main, "slide")
    parts = [links[attribute(entry, "id")] for entry in package.xml(package.main).findall("{*}sldIdLst/{*}sldId")]
    if not parts:
        return
    unread = [_prepare(package, part) for part in parts]
    document = package.document("pptx")
    reader = Reader(parsed, document)
    for number, (part, blocks) in enumerate(zip(parts, sections(document.blocks)[1:], strict=True), 1):
        reader.add_slide(number, blocks, hidden=package.xml(part).get("show") in ("0", "false"))
        for what in unread[number - 1]:
            left_out(parsed, what)


def _prepare(package: Package, part: str) -> list[str]:
    """Returns what the slide has that will not be read."""
    slide = package.xml(part)
    unread = [what for kind, what in _UNREAD.items() if package.links(part, kind)]
    layouts = package.links(part, "slideLayout").values()
    patterns = [root for layout in layouts for root in (package.xml(layout), *package.linked(layout, "slideMaster"))]
    for group in find_all(slide, "spTree", "grpSp"):
        group[:] = sorted(group, key=lambda shape: _position(shape, patterns))
        if hidden := [shape for shape in group if attribute(shape.find("*/{*}cNvPr"), "hidden") in ("1", "true")]:
            unread.append("A hidden shape")
            remove(*hidden)
    # anydoc skips a footer, which may say that the slide is a draft, or how long its prices hold.
    remove(*(place for place in find_all(slide, "ph") if place.get("type") in ("ftr", "dt")))
    for run in find_all(slide, "r"):
        rise, text = attribute(run.find("{*}rPr"), "baseline"), run.find("{*}t")
        if rise and not rise.startswith(("0", "-")) and text is not None:
            text.text = marked(text.text or "", raised=True)
    for table in find_all(slide, "tbl"):
        if attribute(table.find("{*}tblPr"), "firstRow") in ("1", "true"):
            for first in find_all(table.find("{*}tr/{*}tc"), "p")[:1]:
                first.append(make(first, "r/t", HEADED))
    slide.find("{*}cSld/{*}spTree").insert(0, etree.fromstring(_BREAK))
    prepare_drawings(package, part)
    return unread


def _position(shape: Any, patterns: list[Any]) -> tuple[int, int]:
    """Shapes are stored from back to front, and read from the top. A placeholder may stand where its layout says."""
    like = [shape]
    if (own := shape.find("*/{*}nvPr/{*}ph")) is not None:
        for pattern, (key, usual) in zip(patterns, (("idx", "0"), ("type", "body")), strict=False):
            places = [place for place in find_all(pattern, "ph") if place.get(key, usual) == own.get(key, usual)]
            like += [place.getparent().getparent().getparent() for place in places]
    corners = (corner for each in like for corner in each.iterfind(".//{*}xfrm/{*}off"))
    return next(((int(corner.get("y")), int(corner.get("x"))) for corner in corners), (0, 0))

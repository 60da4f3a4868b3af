"""PPTX and its shows and templates. A slide is a page."""

from collections.abc import Iterator
from typing import Any

from lxml import etree

from retrieval.parsing.blocks import Parsed, marked
from retrieval.parsing.office.containers import Package, attribute, find_all, make, remove
from retrieval.parsing.office.drawings import prepare_drawings
from retrieval.parsing.office.model import BREAK, HEADED, Reader, left_out, sections
from retrieval.parsing.office.slides import add_slide, shape_mark

_UNREAD = {"comments": "A comment", "chartEx": "A chart", "media": "A recording", "control": "A form control"}
_SHAPE = (
    '<sp xmlns="http://schemas.openxmlformats.org/presentationml/2006/main"><txBody>'
    '<p xmlns="http://schemas.openxmlformats.org/drawingml/2006/main">'
    "<pPr><buNone/></pPr><r><t>{}</t></r></p></txBody></sp>"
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
        add_slide(reader, number, blocks, hidden=package.xml(part).get("show") in ("0", "false"))
        for what in unread[number - 1]:
            left_out(parsed, what)


def _prepare(package: Package, part: str) -> list[str]:
    """Returns what the slide has that will not be read."""
    slide = package.xml(part)
    unread = [what for kind, what in _UNREAD.items() if package.links(part, kind)]
    layouts = package.links(part, "slideLayout").values()
    patterns = [root for layout in layouts for root in (package.xml(layout), *package.linked(layout, "slideMaster"))]
    for group in find_all(slide, "spTree", "grpSp"):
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
    tree = slide.find("{*}cSld/{*}spTree")
    for shape, box in list(_boxes(tree, patterns)):
        shape.addprevious(etree.fromstring(_SHAPE.format(shape_mark(*box))))
    tree[:] = [etree.fromstring(_SHAPE.format(BREAK)), *tree, etree.fromstring(_SHAPE.format(shape_mark()))]
    prepare_drawings(package, part)
    return unread


def _boxes(group: Any, patterns: list[Any]) -> Iterator[tuple[Any, list[float]]]:
    """Where each shape stands. A group has a scale of its own for its members."""
    for shape in group:
        x, y, width, height, *inner = _frame(shape, patterns)
        if not shape.tag.endswith("}grpSp"):
            yield shape, [x, y, width, height]
            continue
        left, top, *size = inner if len(inner) == 4 else (x, y, width, height)
        across, down = (outer / own if own else 1 for outer, own in zip((width, height), size, strict=True))
        for member, box in _boxes(shape, patterns):
            yield member, [x + (box[0] - left) * across, y + (box[1] - top) * down, box[2] * across, box[3] * down]


def _frame(shape: Any, patterns: list[Any]) -> list[float]:
    """A placeholder may stand where its layout says."""
    like = [shape]
    if (own := shape.find("*/{*}nvPr/{*}ph")) is not None:
        for pattern, (key, usual) in zip(patterns, (("idx", "0"), ("type", "body")), strict=False):
            places = [place for place in find_all(pattern, "ph") if place.get(key, usual) == own.get(key, usual)]
            like += [place.getparent().getparent().getparent() for place in places]
    frame = next((frame for each in like for frame in find_all(each, "xfrm") if len(frame) > 1), ())
    return [float(pair.get(key)) for pair in frame for key in ("x", "y", "cx", "cy") if pair.get(key)] or [0] * 4

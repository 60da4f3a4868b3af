"""EPUB."""

import re
from contextlib import suppress
from typing import Any

from lxml import etree

from retrieval.parsing.blocks import Parsed, Unreadable, footnote, marked
from retrieval.parsing.office.containers import Package, attribute, find_all
from retrieval.parsing.office.model import TITLE, Reader

_PAGES = (".xhtml", ".html", ".htm")
_RAISING = re.compile(r"\.([\w-]+)\s*\{[^}]*(?:vertical-align:\s*super|[\s;]top:\s*-)")


def read(parsed: Parsed, content: bytes) -> None:
    package = Package(content)
    if "META-INF/encryption.xml" in package.names:  # Most books that have it only scramble their fonts.
        locked = find_all(package.xml("META-INF/encryption.xml"), "CipherReference")
        if any(attribute(part, "URI").endswith(_PAGES) for part in locked):
            raise Unreadable("It is encrypted. Use a copy without copy protection.")
    pages = {}
    for name in sorted(name for name in package.names if name.endswith(_PAGES)):
        with suppress(etree.XMLSyntaxError):  # anydoc is more forgiving.
            pages[name.rpartition("/")[2]] = package.xml(name)
    _place_notes(pages)
    css = "".join(package.archive.read(name).decode("latin-1") for name in package.names if name.endswith(".css"))
    classes = set(_RAISING.findall(css))
    for raised in (each for page in pages.values() for each in find_all(page, "sup", "span")):
        if raised.tag.endswith("sup") or classes & set(raised.get("class", "").split()):
            _write(raised, marked(_text(raised), raised=True))
    for name in package.names:
        if name.endswith(".opf") and (title := package.xml(name).find(".//{*}title")) is not None:
            title.text = "" if title.text == "Unknown Title" else TITLE + (title.text or "")
    document = package.document("epub")
    Reader(parsed, document).add_text(document.blocks)


def _place_notes(pages: dict[str, Any]) -> None:
    targets = {f"{name}#{each.get('id')}": each for name, page in pages.items() for each in page.iterfind(".//*[@id]")}
    written = []
    for name, page in pages.items():
        for link in find_all(page, "a"):
            file, _, key = link.get("href", "").rpartition("/")[2].partition("#")
            note = targets.get(f"{file or name}#{key}")
            if note is not None and "noteref" in attribute(link, "type") + link.get("role", ""):
                label, text = _text(link).strip(), _text(note)
                if (first := note.find(".//{*}a")) is not None and _text(first).strip(" .") == label:
                    text = text.replace(_text(first), "", 1)
                _write(link, footnote(label, text))
                written.append(note)
    for note in written:
        _write(note, "")


def _text(element: Any) -> str:
    return "".join(element.itertext())


def _write(element: Any, text: str) -> None:
    element[:], element.text = [], text

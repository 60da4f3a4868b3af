"""The zip archives that most office files are, and the compound files of before 2007."""

import io
import posixpath
import zipfile
from typing import Any
from urllib.parse import unquote

import anydoc
from lxml import etree

from retrieval.parsing.blocks import NEEDS_PASSWORD, Unreadable, squeeze

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_MOST_BYTES = 500_000_000
_ANY_RATIO_UP_TO = 20_000_000
_HIGHEST_RATIO = 200
_MOST_MEMBERS = 20_000


def check_container(content: bytes) -> None:
    if content.startswith(COMPOUND_FILE) and "EncryptedPackage".encode("utf-16-le") in content:
        raise Unreadable(NEEDS_PASSWORD)
    if zipfile.is_zipfile(io.BytesIO(content)):
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
        # zipfile stops at a member's declared size, so these sizes can be trusted.
        unpacked = sum(member.file_size for member in members)
        limit = min(_MOST_BYTES, max(_ANY_RATIO_UP_TO, len(content) * _HIGHEST_RATIO))
        if unpacked > limit or len(members) > _MOST_MEMBERS:
            raise Unreadable(
                f"It looks like an archive bomb: {len(members):,} parts unpack to {unpacked // 10**6:,} MB."
            )


class Package:
    """An archive whose XML parts can be changed before anydoc sees them."""

    def __init__(self, content: bytes) -> None:
        self.archive = zipfile.ZipFile(io.BytesIO(content))
        self.names = set(self.archive.namelist())
        self._trees: dict[str, Any] = {}

    def xml(self, name: str) -> Any:
        if name not in self._trees:
            parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
            self._trees[name] = etree.fromstring(self.archive.read(name), parser)
        return self._trees[name]

    def links(self, name: str, *kinds: str) -> dict[str, str]:
        """The parts of these kinds that a part refers to, by the reference's id. The package's own name is empty."""
        folder, file = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        targets = {
            link.get("Id"): posixpath.normpath(posixpath.join("/", folder, unquote(link.get("Target", ""))))[1:]
            for link in (self.xml(listing) if listing in self.names else ())
            if link.get("Type", "").rpartition("/")[2] in kinds
        }
        return {key: target for key, target in targets.items() if target in self.names}

    def linked(self, name: str, *kinds: str) -> list[Any]:
        return [self.xml(target) for target in self.links(name, *kinds).values()]

    @property
    def main(self) -> str:
        return next(iter(self.links("", "officeDocument").values()))

    @property
    def title(self) -> str:
        names = self.names & {"docProps/core.xml", "meta.xml"}
        return squeeze(" ".join(self.xml(name).findtext(".//{*}title") or "" for name in names))

    def document(self, kind: anydoc.Format) -> anydoc.Document:
        with zipfile.ZipFile(changed := io.BytesIO(), "w") as archive:
            for name in self.names:
                tree = self._trees.get(name)
                archive.writestr(
                    name, self.archive.read(name) if tree is None else etree.tostring(tree, encoding="utf-8")
                )
        return anydoc.to_document(changed.getvalue(), kind)


def find_all(root: Any, *names: str) -> list[Any]:
    """Elements by their local names, since the strict and the usual dialect of a format differ in namespaces."""
    return list(root.iter(*(f"{{*}}{name}" for name in names)))


def attribute(element: Any, name: str = "val") -> str:
    """By its local name too. Of two, the one in a namespace wins: a slide has an `id` and an `r:id`."""
    found = {} if element is None else element.attrib
    return str(next((value for key, value in found.items() if key.endswith(f"}}{name}")), found.get(name, "")))


def make(like: Any, path: str, text: str | None = None) -> Any:
    """New elements inside each other, such as "p/r/t", in the namespace of another."""
    name, _, rest = path.partition("/")
    element = etree.Element(etree.QName(like, name))
    if rest:
        element.append(make(like, rest, text))
    else:
        element.text = text
    return element


def rename(element: Any, name: str) -> None:
    element.tag = etree.QName(element, name).text


def remove(*elements: Any) -> None:
    for element in elements:
        element.getparent().remove(element)

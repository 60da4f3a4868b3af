"""EML, and what any mail is made of: headers, a body and attachments."""

import email
import email.policy
import mimetypes
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from retrieval.parsing.blocks import Parsed, Unreadable, squeeze
from retrieval.parsing.decoding import decode
from retrieval.parsing.formats import parse_here
from retrieval.parsing.html import read_fragment
from retrieval.parsing.pictures import add_picture
from retrieval.parsing.plain import read_text

ENCRYPTED = "It is encrypted. Save a decrypted copy."
_STRUCTURE = re.compile(r"<(table|[ou]l)\b", re.IGNORECASE)
_BODIES = ("text/plain", "text/html", "text/rtf", "application/rtf")


def parse(content: bytes) -> Parsed:
    # The parts of a mail name their own encodings, unless an editor has saved all of it as UTF-16.
    content = decode(content).encode() if b"\x00" in content[:8] else content.removeprefix(b"\xef\xbb\xbf")
    message = email.message_from_bytes(content.lstrip(), policy=email.policy.default)
    if message.get_content_type() in ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"):
        raise Unreadable(ENCRYPTED)
    parsed = with_headers({name: message[name] for name in ("Subject", "From", "To", "Cc", "Date")})
    parts = list(_parts(message))
    for part in filter(_is_body, parts):
        match part.get_content_subtype():
            case "plain":
                add_body(parsed, _text(part, parsed))
            case "html":
                add_body(parsed, html=_text(part, parsed))
            case _:
                add_body(parsed, rtf=_payload(part))
    for part in parts:
        if part.get_content_maintype() == "image" and not part.is_attachment():
            add_picture(parsed, _payload(part))
        elif not _is_body(part) and not part.get_content_subtype().endswith("-signature"):
            name = _name(part)
            add_attachment(parsed, name, partial(parse_here, name, _payload(part)))
    if any("Boundary" in type(defect).__name__ for part in message.walk() for defect in part.defects):
        parsed.warnings.append("It is cut short or damaged, so a part may be missing.")
    return parsed


def with_headers(headers: Mapping[str, object]) -> Parsed:
    parsed = Parsed(title=squeeze(str(headers["Subject"] or "")))
    parsed.add("\n".join(f"{name}: {squeeze(str(value))}" for name, value in headers.items() if value))
    return parsed


def add_body(parsed: Parsed, plain: str = "", *, html: str = "", rtf: bytes = b"") -> None:
    """Add the best of the forms in which a mail has its body."""
    if _prefers_html(plain, html):
        read_fragment(parsed, html)
    elif plain.strip():
        read_text(parsed, plain)
    elif rtf:
        _add_inner(parsed, "The body", (), partial(parse_here, "body.rtf", rtf))
    parsed.close()


def add_attachment(parsed: Parsed, name: str, read: Callable[[], Parsed]) -> None:
    name = squeeze(name)
    _add_inner(parsed, f"The attachment {name}", (f"Attachment {name}",), read)


def _add_inner(parsed: Parsed, what: str, headings: tuple[str, ...], read: Callable[[], Parsed]) -> None:
    try:
        inner = read()
    except Unreadable as problem:
        parsed.warnings.append(f"{what} was left out. {problem}")
        return
    parsed.blocks += [replace(block, headings=(*headings, *block.headings)) for block in inner.blocks]
    parsed.warnings += [f"{what}: {warning}" for warning in inner.warnings]


def _prefers_html(plain: str, html: str) -> bool:
    """The plain form has lost the columns of tables and the nesting of lists."""
    return bool(html.strip() and (not plain.strip() or _STRUCTURE.search(html)))


def _parts(part: Any) -> Iterator[Any]:
    """Every part with content, but only one form of a body that comes in several."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    inner = [each for child in part.iter_parts() for each in _parts(child)]
    if part.get_content_subtype() == "alternative":
        plain, html = ([each for each in inner if _is_body(each, kind)] for kind in _BODIES[:2])
        texts = ("".join(_payload(each).decode("latin-1") for each in form) for form in (plain, html))
        chosen = html if _prefers_html(*texts) else plain
        inner = [each for each in inner if each in chosen or not (chosen and _is_body(each))]
    yield from inner


def _is_body(part: Any, *kinds: str) -> bool:
    return part.get_content_type() in (kinds or _BODIES) and not (part.is_attachment() or part.get_filename())


def _name(part: Any) -> str:
    name, kind = str(part.get_filename() or "unnamed"), part.get_content_type()
    if kind == "message/rfc822":  # It is named after its subject, which may end in anything.
        return f"{name.removesuffix('.eml') if part.get_filename() else 'message'}.eml"
    return name if "." in name else name + (mimetypes.guess_extension(kind) or "")


def _text(part: Any, parsed: Parsed) -> str:
    return decode(_payload(part), parsed, declared=part.get_content_charset())


def _payload(part: Any) -> bytes:
    if part.is_multipart():
        return b"\n".join(each.as_bytes() for each in part.get_payload())
    return bytes(part.get_payload(decode=True) or b"")

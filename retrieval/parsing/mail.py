"""EML, with its attachments."""

import email
import email.policy
from dataclasses import replace
from email.message import EmailMessage
from typing import Any, cast

from retrieval.parsing.blocks import Parsed, Unreadable, squeeze
from retrieval.parsing.decoding import decode
from retrieval.parsing.formats import parse_here
from retrieval.parsing.html import read_fragment
from retrieval.parsing.plain import read_text


def parse(content: bytes) -> Parsed:
    message = email.message_from_bytes(content.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=email.policy.default)
    if message.get_content_type() in ("multipart/encrypted", "application/pkcs7-mime"):
        raise Unreadable("It is encrypted. Save a decrypted copy.")
    parsed = Parsed(title=squeeze(str(message.get("Subject", ""))))
    parsed.add(
        "\n".join(f"{name}: {message[name]}" for name in ("Subject", "From", "To", "Cc", "Date") if message[name])
    )
    body = message.get_body(preferencelist=("plain", "html"))
    if body is not None and not _payload(body).strip():
        body = message.get_body(preferencelist=("html",))
    if body is not None:
        read = read_fragment if body.get_content_subtype() == "html" else read_text
        read(parsed, decode(_payload(body), body.get_content_charset()))
    parsed.close()
    _add_attachments(parsed, message, body)
    return parsed


def _payload(part: Any) -> bytes:
    if part.get_content_type() == "message/rfc822":
        return bytes(part.get_payload(0).as_bytes())
    return bytes(part.get_payload(decode=True) or b"")


def _add_attachments(parsed: Parsed, message: EmailMessage, body: object) -> None:
    for part in cast(list[EmailMessage], list(message.iter_parts())):
        name = part.get_filename() or ("message.eml" if part.get_content_type() == "message/rfc822" else "")
        if part.get_content_maintype() == "multipart":
            _add_attachments(parsed, part, body)
        elif name and part is not body and (part.is_attachment() or part.get_content_maintype() != "image"):
            name = squeeze(name)
            try:
                inner = parse_here(name, _payload(part))
            except Unreadable as problem:
                parsed.warnings.append(f"The attachment {name} was left out. {problem}")
                continue
            parsed.blocks += [
                replace(block, headings=(f"Attachment {name}", *block.headings)) for block in inner.blocks
            ]
            parsed.warnings += [f"{name}: {warning}" for warning in inner.warnings]

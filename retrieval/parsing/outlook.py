"""Outlook's MSG."""

from dataclasses import replace
from email.policy import default
from email.utils import format_datetime
from functools import partial
from io import BytesIO

from compressed_rtf import decompress
from olefile import OleFileIO
from oxmsg import Message
from oxmsg.attachment import Attachment
from oxmsg.domain import constants as ids
from oxmsg.storage import Storage

from retrieval.parsing.blocks import Parsed, Unreadable, squeeze
from retrieval.parsing.decoding import decode
from retrieval.parsing.formats import parse_here
from retrieval.parsing.mail import ENCRYPTED, add_attachment, add_body, with_headers
from retrieval.parsing.pictures import add_picture

_TO, _CC = 1, 2
_ATTACHED_MAIL = "__substg1.0_3701000D"
_PROPERTIES = "__properties_version1.0"


def parse(content: bytes) -> Parsed:
    with OleFileIO(BytesIO(content)) as container:
        return read_message(Storage.from_ole(container))


def read_message(storage: Storage) -> Parsed:
    message = Message(storage)
    if message.message_class.upper() == "IPM.NOTE.SMIME":
        raise Unreadable(ENCRYPTED)
    parsed = with_headers(
        {
            "Subject": message.subject,
            "From": default.header_factory("Comments", squeeze(message.sender or "")),  # It may be in encoded words.
            "To": _recipients(message, _TO),
            "Cc": _recipients(message, _CC),
            "Date": message.sent_date and format_datetime(message.sent_date),
        }
    )
    markup = message.properties.binary_prop_value(ids.PID_HTML)
    html = decode(markup, parsed, declared=message.properties.body_encoding) if markup else message.html_body or ""
    packed = (
        None if html or (message.body or "").strip() else message.properties.binary_prop_value(ids.PID_RTF_COMPRESSED)
    )
    add_body(parsed, message.body or "", html=html, rtf=decompress(packed) if packed else b"")
    for each in storage.iter_attachment_storages():
        _add_attached(parsed, each, html)
    return parsed


def _recipients(message: Message, kind: int) -> str:
    people = [
        each for each in message.recipients if (each.properties.int_prop_value(ids.PID_RECIPIENT_TYPE) or _TO) == kind
    ]
    return ", ".join(
        f"{each.name} <{each.email_address}>" if each.email_address not in ("", each.name) else each.name
        for each in people
    )


def _add_attached(parsed: Parsed, storage: Storage, html: str) -> None:
    attachment = Attachment(storage)
    text = attachment.properties.str_prop_value
    name = attachment.file_name or text(ids.PID_ATTACH_FILENAME) or text(ids.PID_DISPLAY_NAME) or "unnamed"
    content = attachment.file_bytes or b""
    inner = next((each for each in storage.storages if each.name == _ATTACHED_MAIL), None)
    if inner and any(stream.name == _PROPERTIES for stream in inner.streams):
        add_attachment(parsed, name, partial(read_message, _as_own_file(inner)))
    elif not content:
        parsed.warnings.append(f"The attachment {squeeze(name)} was left out. It is a link or an embedded object.")
    elif (content_id := text(ids.PID_ATTACH_CONTENT_ID)) and f"cid:{content_id}" in html:
        add_picture(parsed, content)
    else:
        suffix = ".eml" if attachment.mime_type == "multipart/signed" else ""
        add_attachment(parsed, name, partial(parse_here, name + suffix, content))


def _as_own_file(storage: Storage) -> Storage:
    """An attached mail's list of properties has a head that is eight bytes shorter than the library expects."""
    streams = (
        replace(each, bytes_=each.bytes_[:24] + bytes(8) + each.bytes_[24:]) if each.name == _PROPERTIES else each
        for each in storage.streams
    )
    return replace(storage, streams=tuple(streams))

"""Checks on the zip archives that DOCX, XLSX and PPTX files are."""

import io
import zipfile

from retrieval.parsing.blocks import Unreadable

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_MOST_BYTES = 500_000_000
_ANY_RATIO_UP_TO = 20_000_000
_HIGHEST_RATIO = 200
_MOST_MEMBERS = 20_000


def checked_archive(content: bytes) -> io.BytesIO:
    if content.startswith(_COMPOUND_FILE):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise Unreadable("It is encrypted. Save a copy without a password.")
        raise Unreadable("It is encrypted, or in the Office format of before 2007. Save a copy in the current format.")
    try:
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
    except zipfile.BadZipFile:
        raise Unreadable("It is corrupt, or not the kind of file that its name says.") from None
    # zipfile stops at a member's declared size, so these sizes can be trusted.
    unpacked = sum(member.file_size for member in members)
    limit = min(_MOST_BYTES, max(_ANY_RATIO_UP_TO, len(content) * _HIGHEST_RATIO))
    if unpacked > limit or len(members) > _MOST_MEMBERS:
        raise Unreadable(f"It looks like an archive bomb: {len(members):,} parts unpack to {unpacked // 10**6:,} MB.")
    return io.BytesIO(content)

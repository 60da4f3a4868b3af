"""Office files. anydoc reads them, and a module for each family makes up for what it would lose or misread."""

from importlib import import_module

import anydoc

from retrieval.parsing.blocks import NEEDS_PASSWORD, Parsed, Unreadable
from retrieval.parsing.office.containers import check_container

_FAMILY_OF = {
    "doc": "doc",
    "docx": "docx",
    "epub": "epub",
    "odp": "opendocument",
    "ods": "opendocument",
    "odt": "opendocument",
    "ppt": "ppt",
    "pptx": "pptx",
    "rtf": "rtf",
    "xlsx": "excel",
}


def parse(content: bytes) -> Parsed:
    """The content decides the format, because these files are often saved under each other's names."""
    check_container(content)
    if content.lstrip(b"\xef\xbb\xbf").startswith(b"<?xml"):
        raise Unreadable(
            "It is in the XML format of Office 2003, or not an office file. Save it in the current format."
        )
    if (family := _FAMILY_OF.get(anydoc.format_from_bytes(content) or "")) is None:
        raise Unreadable("It is corrupt, or not the kind of file that its name says.")
    parsed = Parsed()
    try:
        import_module(f"{__name__}.{family}").read(parsed, content)
    except anydoc.EncryptedError:
        raise Unreadable(NEEDS_PASSWORD) from None
    except anydoc.ResourceLimitError:
        raise Unreadable("It is too large or too deeply nested. Split it, or save a long table as CSV.") from None
    parsed.warnings = list(dict.fromkeys(parsed.warnings))
    return parsed

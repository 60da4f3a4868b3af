"""What people call a record: its own name or title, or else whom it is for, such as the customer on an order."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

_LONGEST = 120
_DEEPEST = 2
_OWN = ("displayname", "fullname", "name", "legalname", "title", "subject")
_PARTIES = (
    *("customer", "client", "supplier", "vendor", "payee", "beneficiary", "recipient", "company", "organization"),
    *("organisation", "account", "employee", "patient", "member", "tenant", "guest", "student", "contact", "person"),
    *("user", "requester", "owner", "holder"),
)
_WRAPPERS = ("data", "result", "record", "item", "node", "fields", "attributes", "properties")
_LAST_RESORTS = ("email", "emailaddress", "username", "login")
# Such as CUS-1001 or #1001. Names with a digit, such as 3M or 7-Eleven, do not end in one.
_AN_ID = re.compile(r"[^\s@]*\d|[^\s@]*_[^\s@]*|[0-9a-f-]{16,}|https?://\S+", re.IGNORECASE)


def record_name(record: Any, *, only_own: bool = False) -> str:
    names = (" ".join(each.split()) for each in _candidates(record, 0, only_own) if isinstance(each, str))
    return next((name[:_LONGEST] for name in names if name and not _AN_ID.fullmatch(name)), "")


def _candidates(record: Any, depth: int, only_own: bool = False) -> Iterator[Any]:
    """Best first."""
    if isinstance(record, list) and len(record) == 1:
        record = record[0]
    if not isinstance(record, Mapping) or depth > _DEEPEST:
        return
    fields = {re.sub(r"[\W_]", "", name).lower(): value for name, value in record.items()}
    parts = (fields.get(name) for name in ("firstname", "givenname", "lastname", "familyname", "surname"))
    yield from map(fields.get, _OWN[:3])
    yield " ".join(part for part in parts if isinstance(part, str))
    yield from map(fields.get, _OWN[3:])
    if only_own:
        for name in ("name", *_WRAPPERS):
            yield from _candidates(fields.get(name), depth + 1, only_own)
        return
    for party in _PARTIES:
        yield from (fields.get(f"{party}name"), fields.get(party))
        yield from _candidates(fields.get(party), depth + 1)
    yield from (value for name, value in fields.items() if name.endswith("name") and name not in _LAST_RESORTS)
    for name, value in fields.items():
        if name in _WRAPPERS or len(fields) == 1:
            yield from _candidates(value, depth + 1)
    yield from map(fields.get, (*_LAST_RESORTS, *(f"{party}email" for party in _PARTIES)))

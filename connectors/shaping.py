"""What is made of a reply's body before anyone sees it."""

from collections.abc import Collection
from typing import Any
from urllib.parse import quote

from agentdesk.core.expressions import ExpressionError, Scope
from connectors.specs.calls import Call

# Striking out anything shorter would damage ordinary words and numbers.
_SHORTEST_SECRET = 8


def scrubbed(value: Any, secrets: Collection[str]) -> Any:
    """Some targets echo a request's credentials, most often in errors and in links to the next page."""
    long = [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]
    spellings = sorted({*long, *(quote(secret, safe="") for secret in long)}, key=len, reverse=True)

    def scrub(item: Any) -> Any:
        if isinstance(item, dict):
            return {scrub(name): scrub(inner) for name, inner in item.items()}
        if isinstance(item, list):
            return [scrub(inner) for inner in item]
        if isinstance(item, str) and any(spelling in item for spelling in spellings):
            for spelling in spellings:
                item = item.replace(spelling, "[secret]")
        return item

    return scrub(value) if spellings else value


def shaped(call: Call, body: Any, request: dict[str, Any]) -> Any:
    """Apply `select`, `map` and `keep`, in that order. Raises ExpressionError."""
    scope = Scope({"request": request})
    if call.select:
        body = scope.plus(result=body).evaluate(call.select)
    if call.map:
        records = [_record(call.map, scope.plus(result=item)) for item in (body if isinstance(body, list) else [body])]
        body = records if isinstance(body, list) else records[0]
    return _kept(body, [path.split(".") for path in call.keep]) if call.keep else body


def _record(fields: dict[str, str], scope: Scope) -> dict[str, Any]:
    record, missing = {}, []
    for name, source in fields.items():
        try:
            record[name] = scope.evaluate(source)
        except ExpressionError as error:
            if not isinstance(error.__cause__, KeyError):
                raise
            record[name] = None  # Targets leave out the fields that are empty.
            missing.append(error)
    if len(missing) == len(fields):
        raise missing[0]
    return record


def _kept(value: Any, paths: list[list[str]]) -> Any:
    if isinstance(value, list):
        return [_kept(item, paths) for item in value]
    if not isinstance(value, dict) or [] in paths:
        return value
    names = dict.fromkeys(path[0] for path in paths if path[0] in value)
    return {name: _kept(value[name], [path[1:] for path in paths if path[0] == name]) for name in names}

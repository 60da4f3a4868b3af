"""A safety contract that an admin may accept for an imported write."""

import re
from typing import Any

from connectors.importing.offers import Offer, tool_name
from connectors.specs.calls import PLACEHOLDER


def suggest_contract(write: Offer, usable: dict[str, Offer]) -> dict[str, Any]:
    """`read` is the id of the GET that shows the record, `state` a name for it, and `call` what the call gains."""
    method, path = write.id.split(" ", 1)
    if method in {"GET", "HEAD", "OPTIONS"}:
        return {}
    call = {key: value for key, value in write.suggestion.items() if key != "if_match"}
    for candidate in _record_paths(method, path):
        if (read := usable.get(f"GET {candidate}")) is None:
            continue
        theirs, ours = PLACEHOLDER.findall(read.call["path"]), PLACEHOLDER.findall(write.call["path"])
        if set(read.definition["parameters"].get("required", [])) <= set(theirs):
            state = _noun(candidate)
            call |= {"if_match": state} if "if_match" in write.suggestion else {}
            arguments = {their: f"args.{our}" for their, our in zip(theirs, ours, strict=False)}
            deletes = method == "DELETE" and candidate == path
            return {"read": read.id, "state": state, "arguments": arguments, "call": call, "deletes": deletes}
    return {"call": call} if call else {}


def _record_paths(method: str, path: str) -> list[str]:
    steps = path.rstrip("/").split("/")
    parents = ["/".join(steps[:end]) for end in range(len(steps) - 1, 0, -1) if steps[end - 1].endswith("}")]
    # A POST to a list adds to it. The record at stake is then the list's owner, if it has one.
    adds = method == "POST" and not steps[-1].endswith("}")
    return parents[:1] if adds else [path, *parents[:1]]


def _noun(path: str) -> str:
    last = next((step for step in reversed(path.split("/")) if step and "{" not in step), "record")
    noun = re.sub(r"(?<=[^su])s$", "", re.sub(r"ies$", "y", tool_name(last)))
    return "record" if noun in {"in", "true", "false", "null"} else noun

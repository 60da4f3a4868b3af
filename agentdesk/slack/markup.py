"""Slack rewrites what people type. A value must reach the gate as they wrote it, so this turns it back."""

import re

from agentdesk.slack import api

_MARKUP = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")


def as_typed(text: str) -> str:
    return _MARKUP.sub(_typed, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()


def _typed(found: re.Match[str]) -> str:
    target, label = found[1], found[2]
    if target[0] == "@":
        return "" if target[1:] == api.identity()["user_id"] else f"@{label or _name(target[1:])}"
    if target[0] == "#":
        return f"#{label or target[1:]}"
    if target[0] == "!":
        return label or f"@{target[1:]}"
    bare = re.sub(r"^(?:mailto:|https?://)", "", target)
    if label in (target, bare) or (label and target.startswith("tel:")):
        return label
    address = target.removeprefix("mailto:")
    return f"{label} ({address})" if label else address


def _name(slack_user_id: str) -> str:
    try:
        person = api.call("users.info", user=slack_user_id)["user"]
    except api.Failed:
        return slack_user_id
    return str(person.get("real_name") or person["name"])

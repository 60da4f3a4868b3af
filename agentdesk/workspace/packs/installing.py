"""Installing a pack, which is applying its workspace with the admin's answers filled in."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from agentdesk.core.errors import InvalidInput
from agentdesk.core.models import User
from agentdesk.workspace.adoption import agent_entries, grant_entry
from agentdesk.workspace.applying import apply_data
from agentdesk.workspace.changes import Report
from agentdesk.workspace.packs.library import Pack
from connectors.models import Tool

_INPUT = re.compile(r"\$\{(\w+)\}")


def install_pack(
    *,
    pack: Pack,
    answers: Mapping[str, Any],
    actor: User | None,
    from_web: bool,
    name: str = "",
    used_by: Sequence[str] = (),
    reviewed_by: Sequence[str] = (),
    agents: Sequence[str] = (),
    check: bool = False,
) -> Report:
    """`name` names the connector and starts each tool's name, so that one pack can be installed more than once."""
    name = name or pack.name
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,29}", name):
        message = "A name is lower-case letters, digits and _, and starts with a letter."
        raise InvalidInput(message, fields={"name": message})
    names = {tool["name"]: re.sub(rf"^{re.escape(pack.name)}_", f"{name}_", tool["name"]) for tool in pack.tools}
    if other := Tool.objects.filter(name__in=names.values()).exclude(connector__name=name).first():
        raise InvalidInput(f"Another connector already has a tool called {other.name}. Choose another name.")
    workspace = _renamed(pack.workspace, {**names, pack.name: name})
    workspace["connectors"] = [_filled(workspace["connectors"][0], _values(pack, answers))]
    for tool in workspace["tools"]:
        tool |= grant_entry(tool.get("risk", ""), used_by, reviewed_by)
    workspace["agents"] = agent_entries(agents, list(names.values()))
    return apply_data(workspace, actor=actor, from_web=from_web, check=check)


def _values(pack: Pack, answers: Mapping[str, Any]) -> dict[str, Any]:
    inputs = pack.about.inputs
    if unknown := [name for name in answers if name not in inputs]:
        raise InvalidInput(f"The pack has no setting `{unknown[0]}`. It has: {', '.join(inputs) or 'none'}.")
    values = {name: answers.get(name) or each.default for name, each in inputs.items()}
    if missing := [name for name, value in values.items() if value is None]:
        wanted = ", ".join(f"{name} ({inputs[name].label})" for name in missing)
        raise InvalidInput(f"The pack needs: {wanted}.", fields=dict.fromkeys(missing, "It is required."))
    return values


def _filled(shape: Any, values: Mapping[str, Any]) -> Any:
    """Answers go into parsed values, and never into YAML text, so none can add a key."""
    if isinstance(shape, dict):
        return {key: value for key, item in shape.items() if (value := _filled(item, values)) != ""}
    if isinstance(shape, list):
        return [_filled(item, values) for item in shape]
    if not isinstance(shape, str):
        return shape
    if undeclared := [name for name in _INPUT.findall(shape) if name not in values]:
        raise InvalidInput(f"The pack uses ${{{undeclared[0]}}}, which is not one of its inputs.")
    if whole := _INPUT.fullmatch(shape):
        return values[whole[1]]
    if referred := [name for name in _INPUT.findall(shape) if not isinstance(values[name], str)]:
        raise InvalidInput(f"Give `{referred[0]}` itself: it is part of an address, and cannot be a variable.")
    return _INPUT.sub(lambda found: str(values[found[1]]).strip("/"), shape)


def _renamed(shape: Any, names: Mapping[str, str], key: str = "") -> Any:
    if isinstance(shape, dict):
        # A call's `tool` is the server's own name for it.
        return {name: item if name == "call" else _renamed(item, names, name) for name, item in shape.items()}
    if isinstance(shape, list):
        return [_renamed(item, names, key) for item in shape]
    return names.get(shape, shape) if key in {"name", "tool", "connector"} else shape

"""The published JSON Schema of a workspace file, made from the specs that check it."""

import json
from typing import Any

from pydantic import ConfigDict, create_model
from pydantic.json_schema import GenerateJsonSchema

from agentdesk.workspace.section import RENAMED_FROM
from agentdesk.workspace.sections import all_sections
from connectors.schemas import alternatives

_RENAMING = "Its old name. If an entry has that name, it is renamed, and all that refers to it follows."


class _Plain(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def workspace_schema() -> dict[str, Any]:
    fields: dict[str, Any] = {key: (list[section.shape()] | None, None) for key, section in all_sections().items()}  # type: ignore[misc]
    model = create_model("Workspace", __config__=ConfigDict(extra="forbid"), **fields)
    schema = model.model_json_schema(schema_generator=_Plain)
    for key, section in all_sections().items():
        for entry in alternatives(schema, schema, (key, 0)):
            if "properties" in entry and key != "users":
                entry["properties"][RENAMED_FROM] = {"type": "string", "description": _RENAMING}
            _allow_partial(entry, section.identity)
    return {
        "$schema": _Plain.schema_dialect,
        **schema,
        "title": "agentdesk workspace",
        "patternProperties": {"^(x-|\\$schema)": {}},
    }


def schema_text() -> str:
    return json.dumps(workspace_schema(), indent=1, ensure_ascii=False) + "\n"


def _allow_partial(entry: dict[str, Any], identity: str) -> None:
    """An entry that exists already needs only its name, and null clears any other key."""
    if "properties" not in entry:
        return
    entry["required"] = [identity]
    for key, shape in entry["properties"].items():
        if key != identity and {"type": "null"} not in shape.get("anyOf", []):
            notes = {note: shape.pop(note) for note in ("description", "default") if note in shape}
            entry["properties"][key] = {"anyOf": [*shape.get("anyOf", [shape]), {"type": "null"}], **notes}

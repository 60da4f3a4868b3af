"""Tool parameters that some provider refuses as they stand."""

TEXT = {"type": "string"}


def having(**properties):
    return {"type": "object", "properties": properties}


NODE = having(name=TEXT, children={"type": "array", "items": {"$ref": "#/$defs/node"}})
ODD = {
    "either": {**having(id=TEXT, email=TEXT), "anyOf": [{"required": ["id"]}, {"required": ["email"]}]},
    "one_of": {"type": "object", "oneOf": [having(kind={"const": 1}, id=TEXT), having(kind={"const": 2}, to=TEXT)]},
    "all_of": {"type": "object", "allOf": [having(id=TEXT), {**having(note=TEXT), "required": ["note"]}]},
    "bare_lists": having(tags={"type": "array"}, rows={"type": "array", "items": {"type": ["array", "null"]}}),
    "pairs": having(point={"type": "array", "prefixItems": [{"type": "number"}, TEXT]}),
    "brackets": {**having(**{"filter[id]": TEXT, "$top": {"type": "integer"}}), "required": ["filter[id]"]},
    "anything": having(value=True, several={"type": ["string", "integer", "null"]}),
    "tree": {**having(top={"$ref": "#/$defs/node"}), "$defs": {"node": NODE}},
}
OF_OTHER_DIALECTS = {
    "letters": having(name={"type": "string", "pattern": r"^\p{L}+$"}),
    "draft_four": having(n={"type": "number", "minimum": 0, "exclusiveMinimum": True, "required": True}),
    "swagger": having(upload={"type": "file"}, pair={"type": "array", "items": [TEXT, TEXT]}),
}

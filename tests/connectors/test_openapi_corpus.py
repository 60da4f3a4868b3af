"""Every operation of three published descriptions is imported and called, or refused by name."""

import pytest
from hypothesis import find, settings
from hypothesis import strategies as st

from connectors.arguments import validate
from connectors.importing.catalogue import import_tools, read_catalogue
from tests.connectors.described import Description
from tests.connectors.peers import run

SAMPLES = {
    "date": "2026-03-31",
    "date-time": "2026-03-31T10:00:00Z",
    "email": "ann@example.com",
    "uri": "https://example.com/a",
}
_matching = {}


def sample(schema):
    """A value with every optional field filled in, so that each one is checked."""
    kind = schema.get("type", "object" if "properties" in schema else "string")
    kind = kind[0] if isinstance(kind, list) else kind
    if "enum" in schema:
        return schema["enum"][0]
    if "anyOf" in schema and "properties" not in schema:
        return sample(schema["anyOf"][0])
    if kind == "object":
        listed = {name: {} for name in schema.get("required", [])} | schema.get("properties", {})
        return {name: sample(item) for name, item in listed.items()}
    if kind == "array":
        return [sample(schema.get("items", {}))] * schema.get("minItems", 1)
    if kind in {"integer", "number"}:
        return schema.get("minimum", 1)
    if kind == "boolean":
        return True
    if pattern := schema.get("pattern"):
        if pattern not in _matching:
            texts = st.from_regex(pattern, fullmatch=True)
            _matching[pattern] = find(texts, bool, settings=settings(database=None, phases=["generate"]))
        return _matching[pattern]
    return SAMPLES.get(
        schema.get("format"), "a/b #1&c".ljust(schema.get("minLength", 0), "x")[: schema.get("maxLength")]
    )


@pytest.mark.parametrize(
    ("file", "operations", "refused"),
    [
        ("petstore/openapi.yaml", 19, ["POST /pet/{petId}/uploadImage"]),
        pytest.param("twilio/twilio_verify_v2.json", 57, [], marks=pytest.mark.integration),
        pytest.param("intercom/api.intercom.io.yaml", 150, [], marks=pytest.mark.integration),
    ],
)
def test_every_operation_is_imported_and_called_or_refused(shared_data, peer, connector, file, operations, refused):
    path = shared_data / "openapi" / file
    offers = read_catalogue(connector=connector, user=None, description=path.read_bytes())
    assert len(offers) == operations
    assert [offer.id for offer in offers if offer.refusal] == refused
    tools = import_tools(connector=connector, chosen=[offer.id for offer in offers if not offer.refusal], actor=None)
    assert {(tool.enabled, tool.risk) for tool in tools} == {(False, "high_stakes")}

    description, wrong = Description(path), {}
    for tool in tools:
        run(tool, validate(tool, sample(tool.parameters)))
        request = peer.received[-1]
        if description.operation(request) != tool.upstream["id"] or description.objections(request):
            wrong[tool.upstream["id"]] = (request.target, description.objections(request))
    assert (len(peer.received), wrong) == (operations - len(refused), {})


def test_the_judge_objects_to_a_wrong_request(shared_data, peer, connector):
    path = shared_data / "openapi/petstore/openapi.yaml"
    read_catalogue(connector=connector, user=None, description=path.read_bytes())
    [tool] = import_tools(connector=connector, chosen=["add_pet"], actor=None)
    run(tool, {"name": 5})
    assert len(Description(path).objections(peer.received[0])) == 2

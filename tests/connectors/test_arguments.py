import pytest

from agentdesk.core.errors import InvalidInput
from connectors.amounts import display
from connectors.arguments import check_schema, secret_names, validate
from connectors.models import Tool
from tests.connectors.peers import make_tool

PARAMETERS = {
    "type": "object",
    "required": ["order_id"],
    "properties": {
        "order_id": {"type": "string", "pattern": r"^ORD-\d+$"},
        "cents": {"type": "integer", "minimum": 1, "format": "cents"},
        "price": {"type": "number", "multipleOf": 0.01},
        "reason": {"enum": ["broken", "late"], "default": "broken"},
        "email": {"type": "string", "format": "email"},
        "pin": {"type": "string", "minLength": 12, "secret": True},
        "lines": {"type": "array", "items": {"$ref": "#/$defs/line"}},
        "extra": {"type": "object"},
    },
    "$defs": {"line": {"properties": {"count": {"type": "integer", "default": 1}, "code": {"format": "password"}}}},
}
TOOL = Tool(name="refund", parameters=PARAMETERS)


def test_arguments_get_defaults_whole_numbers_and_the_authors_order():
    given = {"extra": {"any": 1}, "lines": [{}, {"count": 2.0}], "price": 19.99, "cents": 5.0, "order_id": "ORD-1"}
    assert repr(validate(TOOL, given)) == repr(
        {
            "order_id": "ORD-1",
            "cents": 5,
            "price": 19.99,
            "reason": "broken",
            "lines": [{"count": 1}, {"count": 2}],
            "extra": {"any": 1},
        }
    )


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("order_id", "ORD-1\n", "right form"),
        ("order_id", "ORD-١", "right form"),
        ("order_id", "ORD-\x001", "cannot be stored"),
        ("cents", True, "whole number"),
        ("cents", "5", "whole number"),
        ("cents", 0, "at least 1 ($0.01)"),
        ("cents", 10**30, "can be used"),
        ("price", float("nan"), "can be used"),
        ("price", 0.015, "multiple of 0.01"),
        ("reason", "other", "one of: broken, late"),
        ("email", "a@b.example, c@d.example", "email address"),
        ("pin", "hunter2", "at least 12"),
        ("lines", [{"cuont": 1}], "lines[0].cuont is not an argument"),
        ("cent", 5, "Did you mean `cents`"),
    ],
)
def test_a_wrong_argument_is_named_in_plain_words(name, value, words):
    with pytest.raises(InvalidInput) as refusal:
        validate(TOOL, {"order_id": "ORD-1", name: value})
    assert list(refusal.value.fields) == [name]
    assert words in str(refusal.value) and "hunter2" not in str(refusal.value)


def test_unlisted_names_need_the_schemas_leave():
    assert validate(Tool(parameters={"additionalProperties": True}), {"a": 1}) == {"a": 1}
    with pytest.raises(InvalidInput, match="a is not an argument"):
        validate(Tool(parameters={}), {"a": 1})


def test_a_remote_reference_is_never_fetched(peer):
    schema = {"properties": {"a": {"$ref": f"{peer.url}/schema.json"}}}
    with pytest.raises(InvalidInput, match="not inside them"):
        check_schema(schema)
    with pytest.raises(InvalidInput, match="broken"):
        validate(Tool(parameters=schema), {"a": 1})
    assert peer.received == []


def test_secrets_are_found_at_any_depth():
    assert secret_names(TOOL) == {"pin", "lines"}


def test_money_is_shown_in_its_currency():
    assert display("x", 4550, {"format": "cents"}) == "$45.50"
    assert display("x", 12.4, {"format": "money", "currency": "EUR"}) == "€12.40"
    assert display("x", 500, {"format": "cents", "currency": "JPY"}) == "¥500"


def test_the_database_keeps_the_order_of_properties(connector):
    make_tool(connector, {"method": "GET", "path": "/"}, parameters=PARAMETERS)
    assert list(Tool.objects.get().parameters["properties"]) == list(PARAMETERS["properties"])

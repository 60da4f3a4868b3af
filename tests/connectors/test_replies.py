"""The shape of a reply, from a description or from a sample."""

import pytest

from connectors import replies
from connectors.importing.openapi import offers_in, read_document


def test_a_sample_gives_names_and_types_and_no_values():
    sample = {
        "total": 5,
        "at": "2026-03-01T10:00:00",
        "note": None,
        "lines": [{"price": 1}, {"price": 1.5, "sku": "A"}],
    }
    shape = replies.inferred({**sample, "cards": {"card_4242": {"brand": "visa"}}, "by": {"a@example.com": 1}})

    assert replies.at(shape, "lines.price") == {"type": "number"} and replies.at(shape, "lines.0.sku") == {
        "type": "string"
    }
    assert replies.at(shape, "at")["format"] == "local-date-time" and "note" not in shape["required"]
    assert replies.at(shape, "cards") == replies.at(shape, "by") == {"type": "object"}


def test_a_description_that_refers_to_itself_is_cut_off_and_left_open():
    root = {"node": {"type": "object", "properties": {"parent": {"$ref": "#/node"}, "id": {"type": "string"}}}}
    shape = replies.outline({"$ref": "#/node"}, root)

    assert list(replies.unknown_fields("state.it.parent.parent.parent.anything", "state.it", shape)) == []
    assert list(replies.unknown_fields("state.it.parent.name", "state.it", shape)) == [
        "`state.it.parent` has no field `name`. It has: parent, id."
    ]


@pytest.mark.parametrize(
    "source", ["'state.it.nope' == a", "other.state.it.nope", "state.items.nope", "'nope' in state.it"]
)
def test_only_a_real_selection_counts(source):
    assert not list(replies.unknown_fields(source, "state.it", {"properties": {"id": {}}}))


@pytest.mark.parametrize(
    ("file", "operation", "path", "shape"),
    [
        ("petstore/openapi.yaml", "GET /store/order/{orderId}", "shipDate", {"type": "string", "format": "date-time"}),
        ("slack/slack_web_openapi_v2.json", "GET /conversations.info", "ok", {"type": "boolean"}),
        ("twilio/twilio_verify_v2.json", "GET /v2/Services/{Sid}", "sid", {"type": ["string", "null"]}),
    ],
)
def test_import_keeps_what_a_description_says_of_the_reply(shared_data, file, operation, path, shape):
    offers = offers_in(read_document((shared_data / "openapi" / file).read_bytes()))

    assert replies.at(next(offer.returns for offer in offers if offer.id == operation), path) == shape
    for offer in offers:
        replies.check_shape(offer.returns)


def test_the_items_of_a_macro_are_checked_inside_it_only():
    shape = replies.inferred({"lines": [{"sku": "A"}], "notes": [{"text": ")"}]})
    source = "it.lines.exists(x, x.skew == ')') || it.notes.all(x, size(x.text) > 0) || other.all(x, x.free)"

    assert list(replies.unknown_fields(source, "it", shape)) == ["`x` has no field `skew`. It has: sku."]

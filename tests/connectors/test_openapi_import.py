import copy
import json

import pytest

from agentdesk.core.errors import Conflict, InvalidInput, Refusal
from agentdesk.core.values import digest
from connectors import calls, upstream
from connectors.arguments import validate
from connectors.importing.catalogue import import_tools, read_catalogue
from connectors.importing.openapi import offers_in, read_document
from connectors.models import Tool
from connectors.tasks import compare_upstream
from tests.connectors.peers import connect, run

NOTE = {"$ref": "#/components/schemas/Note"}
NOTES = {
    "openapi": "3.1.0",
    "servers": [{"url": "https://notes.example/v2"}],
    "paths": {
        "/notes/{note-id}": {
            "parameters": [{"name": "note-id", "in": "path", "schema": {"type": "integer"}}],
            "get": {"operationId": "getNote", "summary": "Read a note."},
            "patch": {
                "operationId": "editNote",
                "parameters": [{"name": "If-Match", "in": "header"}, {"name": "Idempotency-Key", "in": "header"}],
                "requestBody": {"content": {"application/json": {"schema": NOTE}}},
            },
        },
        "/elsewhere": {"post": {"requestBody": {"$ref": "other.yaml#/Body"}}},
        "/xml": {"post": {"requestBody": {"content": {"application/xml": {}}}}},
        "/broken": {"get": {"parameters": [{"in": "query"}]}},
    },
    "components": {
        "schemas": {
            "Base": {
                "required": ["id", "title"],
                "properties": {"id": {"readOnly": True}, "title": {"type": "string"}},
            },
            "Note": {
                "allOf": [
                    {"$ref": "#/components/schemas/Base"},
                    {"properties": {"due-on": {"type": ["string", "null"], "default": "today"}, "parent": NOTE}},
                ]
            },
        }
    },
}
SWAGGER = """\
swagger: 2.0
paths:
  /search:
    post:
      parameters:
        - {name: ids, in: query, type: array, items: {type: integer}}
        - {name: in, in: formData, type: string, enum: [no, on], required: true}
        - {name: tags, in: formData, type: array, items: {type: string}, collectionFormat: multi}
"""


def read(connector, document):
    return read_catalogue(connector=connector, user=None, description=json.dumps(document).encode())


@pytest.fixture
def edit_note(connector):
    read(connector, NOTES)
    return import_tools(connector=connector, chosen=["editNote"], actor=None)[0]


def test_references_and_all_of_become_flat_arguments(peer, edit_note):
    assert list(edit_note.parameters["properties"]) == ["note_id", "title", "due_on", "parent"]
    run(edit_note, validate(edit_note, {"note_id": 4, "title": "Hi", "due_on": None}))
    run(edit_note, validate(edit_note, {"note_id": 4, "title": "Hi"}))
    assert [(request.target, request.json) for request in peer.received] == [
        ("/notes/4", {"title": "Hi", "due-on": None}),
        ("/notes/4", {"title": "Hi"}),
    ]


def test_what_the_description_promises_is_only_suggested(edit_note):
    assert (edit_note.contract, calls.honours_key(edit_note), calls.is_conditional(edit_note)) == ({}, False, False)
    assert edit_note.suggested_contract == {
        "read": "GET /notes/{note-id}",
        "state": "note",
        "arguments": {"note_id": "args.note_id"},
        "call": {"idempotency_header": "Idempotency-Key", "if_match": "note"},
        "deletes": False,
    }
    assert Tool.objects.filter(name="get_note", risk="high_stakes", enabled=False).exists()


def test_what_cannot_be_imported_is_refused_by_name(connector):
    refusals = {offer.id: offer.refusal for offer in read(connector, NOTES) if offer.refusal}
    assert refusals == {
        "POST /elsewhere": "It refers to other.yaml#/Body, which is in another file; bundle the description first.",
        "POST /xml": "Its body is application/xml, and only JSON and forms can be sent.",
        "GET /broken": "Its definition is malformed.",
    }
    assert "/v2" in connector.catalogue.note
    with pytest.raises(InvalidInput, match="POST /xml cannot be imported"):
        import_tools(connector=connector, chosen=["get_note", "POST /xml"], actor=None)
    assert not Tool.objects.exists()


def test_swagger_2_forms_and_lists(peer, connector):
    read_catalogue(connector=connector, user=None, description=SWAGGER.encode())
    [tool] = import_tools(connector=connector, chosen=["post_search"], actor=None)
    run(tool, validate(tool, {"ids": [1, 2], "value_in": "no", "tags": ["a", "b"]}))
    assert (peer.received[0].query, peer.received[0].form) == ({"ids": ["1,2"]}, {"in": ["no"], "tags": ["a", "b"]})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [SWAGGER, json.dumps(NOTES, indent=1)], ids=["yaml", "json"])
def test_a_file_reads_the_same_however_it_was_saved(text, encoding):
    saved = text.replace("\n", "\r\n").encode(encoding)
    assert offers_in(read_document(saved)) == offers_in(read_document(text.encode()))


def test_a_file_that_was_saved_on_windows_is_read():
    assert list(read_document("openapi: 3.0.0\npaths: {/café: {}}".encode("cp1252"))["paths"]) == ["/café"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not an OpenAPI"),
        (b"<html></html>", "not an OpenAPI"),
        (b"\x89PNG\x00\x01\x02", "neither JSON nor YAML"),
        (b'{"openapi": \n', "not valid JSON"),
        (b"openapi: 3.0.0\npaths: [\n", "line 3"),
        (b"openapi: 3.0.0", "no `paths`"),
        (b"a: &a [*a, *a]", "aliases"),
    ],
)
def test_a_file_that_is_no_description_says_why(content, words):
    with pytest.raises(Refusal, match=words):
        read_document(content)


def test_importing_again_changes_nothing_and_names_do_not_collide(peer, connector, edit_note):
    assert import_tools(connector=connector, chosen=["edit_note"], actor=None) == []
    second = connect(name="staging", base_url=peer.url)
    read(second, NOTES)
    assert import_tools(connector=second, chosen=["get_note"], actor=None)[0].name == "staging_get_note"


def test_a_change_upstream_is_held_and_accepting_it_keeps_the_admins_edits(peer, edit_note):
    edit_note.refresh_from_db()
    edit_note.description = "Rename a note."
    edit_note.parameters["properties"]["title"]["maxLength"] = 80
    edit_note.save()
    changed = copy.deepcopy(NOTES)
    changed["components"]["schemas"]["Base"]["properties"]["pinned"] = {"type": "boolean"}
    peer.always(200, changed)
    connect(base_url=peer.url, openapi_url=f"{peer.url}/openapi.json")
    compare_upstream()

    tool = Tool.objects.get(name="edit_note")
    assert "pinned" not in tool.parameters["properties"] and not Tool.objects.get(name="get_note").held
    assert any(line.startswith("+") and "pinned" in line for line in upstream.difference(tool))
    fields = upstream.fields_after(upstream.lock_held(tool.pk, digest(tool.held)))
    assert (fields["description"], fields["parameters"]["properties"]["title"]["maxLength"]) == ("Rename a note.", 80)
    assert fields["call"]["body"]["pinned"] == "args.pinned"
    with pytest.raises(Conflict):
        upstream.lock_held(tool.pk, "what was shown before")

import json
from urllib.parse import unquote

import pytest

from agentdesk.core.errors import InvalidInput
from connectors import calls
from connectors.outcomes import CallFailed
from connectors.specs import check_call
from tests.connectors.peers import connect, make_tool, prepare, run


@pytest.mark.parametrize("text", ["#W23/7", "a?b=c&d", "100%", "%2e%2e", "a b+c", "naïve 東京", "{name}", "a..b"])
def test_an_id_reaches_the_target_as_data(peer, connector, text):
    call = {"method": "GET", "path": "/orders/{id}", "query": {"q": "args.id"}, "headers": {"X-Id": "args.id"}}
    run(make_tool(connector, call), {"id": text})
    [request] = peer.received
    assert [unquote(part) for part in request.path.split("/")] == ["", "orders", text]
    assert request.query == {"q": [text]}
    assert request.headers["X-Id"].encode("latin-1").decode() == text


@pytest.mark.parametrize("text", ["..", ".", "", "../admin", "a/../b", "..\\admin"])
def test_an_id_that_would_name_another_path_is_refused(connector, text):
    with pytest.raises(InvalidInput) as refusal:
        prepare(make_tool(connector, {"method": "GET", "path": "/orders/{id}"}), {"id": text})
    assert list(refusal.value.fields) == ["id"]


def test_a_line_break_cannot_start_another_header(connector):
    tool = make_tool(connector, {"method": "GET", "path": "/", "headers": {"X-Note": "args.note"}})
    with pytest.raises(InvalidInput, match="line breaks"):
        prepare(tool, {"note": "hello\r\nX-Other: 1"})


def test_arguments_outside_the_path_go_in_the_body_or_the_query(db, peer):
    connector = connect(base_url=f"{peer.url}/v1/")
    arguments = {"id": 7, "tags": ["a", "b"], "open": True}
    run(make_tool(connector, {"method": "GET", "path": "/orders/{id}"}), arguments)
    run(make_tool(connector, {"method": "post", "path": "/orders/{id}"}, risk="reversible"), arguments)
    read, write = peer.received
    assert read.target == "/v1/orders/7?tags=a&tags=b&open=true"
    assert (write.target, write.json) == ("/v1/orders/7", {"tags": ["a", "b"], "open": True})


def test_shapes_nest_rename_convert_and_skip_what_was_not_given(peer, connector):
    body = {
        "refund": {"cents": "cents(args.amount)", "note": "args.note", "ref": "action.key"},
        "kind": "'full'",
        "n": 1,
    }
    call = {"method": "POST", "path": "/refunds", "body": body, "query": {"currency": "state.order.currency"}}
    run(make_tool(connector, call, risk="high_stakes"), {"amount": 19.99}, state={"order": {"currency": "EUR"}})
    [request] = peer.received
    assert request.json == {"refund": {"cents": 1999, "ref": "key-1"}, "kind": "full", "n": 1}
    assert request.query == {"currency": ["EUR"]}


def test_a_form_body_repeats_lists_and_brackets_objects(peer, connector):
    call = {"method": "POST", "path": "/", "encoding": "form", "styles": {"ids": "comma", "raw": "json"}}
    arguments = {"to": ["+1", "+2"], "meta": {"a": "x&y"}, "ids": [1, 2], "raw": {"k": 1}}
    run(make_tool(connector, call, risk="reversible"), arguments)
    assert peer.received[0].form == {"to": ["+1", "+2"], "meta[a]": ["x&y"], "ids": ["1,2"], "raw": ['{"k": 1}']}


def test_the_key_and_the_version_are_sent_where_declared(peer, connector):
    call = {"method": "POST", "path": "/", "idempotency_header": "Idempotency-Key", "if_match": "order"}
    tool = make_tool(connector, call, risk="high_stakes")
    run(tool, versions={"order": '"4"'})
    assert (peer.received[0].headers["Idempotency-Key"], peer.received[0].headers["If-Match"]) == ("key-1", '"4"')
    assert calls.honours_key(tool) and calls.is_conditional(tool)
    with pytest.raises(InvalidInput, match="ETag"):
        prepare(tool, versions={"order": ""})


@pytest.mark.parametrize("encoding", ["json", "form", "multipart"])
def test_a_stored_request_is_resent_byte_for_byte(peer, connector, encoding):
    tool = make_tool(connector, {"method": "POST", "path": "/", "encoding": encoding}, risk="high_stakes")
    request = prepare(tool, {"b": 1, "a": {"z": 1, "y": 2}})
    calls.send(tool, request, user=None)
    calls.send(tool, json.loads(json.dumps(request, sort_keys=True)), user=None)
    assert peer.received[0].body == peer.received[1].body != b""


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ({"method": "GET", "path": "/orders/{idd}"}, "Did you mean `id`"),
        ({"method": "GET", "path": "https://elsewhere.example/"}, "starts with one /"),
        ({"method": "GET", "path": "/", "bodyy": {}}, "no such setting"),
        ({"method": "GET", "path": "/", "query": {"a": "on hold"}}, "Put text in quotes"),
        ({"method": "GET", "path": "/", "map": {"a": "reslt.a"}}, "Did you mean `result`"),
        ({"method": "DELETE", "path": "/"}, "cannot be a read"),
    ],
)
def test_mistakes_in_a_call_are_named_on_load(call, words):
    with pytest.raises(InvalidInput, match=words):
        check_call("http", call, {"properties": {"id": {}}}, risk="read")


PAGES = [[1, 2], [3, 4], [5], []]


def paged(request):
    number = int(request.query.get("page", ["1"])[0]) + int(request.query.get("skip", ["0"])[0]) // 2
    number += request.query.get("skip") == ["5"]
    more = number < 3
    body = {"data": PAGES[number - 1], "meta": {"cursor": more and number + 1, "url": more and f"/?page={number + 1}"}}
    body["meta"] = {name: value or None for name, value in body["meta"].items()}
    return 200, body, {"Link": f'</?page=1>; rel="first", </?page={number + 1}>; rel="next"'} if more else {}


@pytest.mark.parametrize(
    "paging",
    [
        {"style": "link"},
        {"style": "url", "next": "meta.url"},
        {"style": "cursor", "next": "meta.cursor", "parameter": "page"},
        {"style": "page", "parameter": "page"},
        {"style": "offset", "parameter": "skip"},
    ],
)
def test_pages_are_joined_and_a_cut_list_says_so(peer, connector, paging):
    peer.answer = paged
    call = {"method": "GET", "path": "/", "paging": {**paging, "items": "data"}}
    whole = run(make_tool(connector, call))
    cut = run(make_tool(connector, {**call, "paging": {**call["paging"], "max_pages": 2}}))
    assert (whole.body, whole.truncated, cut.body, cut.truncated) == ([1, 2, 3, 4, 5], False, [1, 2, 3, 4], True)


def test_a_next_page_on_another_origin_is_not_fetched(peer, other_peer, connector):
    peer.always(200, [1], {"Link": f'<{other_peer.url}/2>; rel="next"'})
    with pytest.raises(CallFailed, match="another system"):
        run(make_tool(connector, {"method": "GET", "path": "/", "paging": {"style": "link"}}))
    assert other_peer.received == []


def test_a_reply_is_selected_mapped_and_trimmed(peer, connector):
    peer.always(200, {"data": [{"number": 1, "user": {"login": "ann", "avatar": "…"}, "noise": 1}]})
    call = {"method": "GET", "path": "/", "select": "result.data"}
    assert run(make_tool(connector, {**call, "keep": ["number", "user.login"]})).body == [
        {"number": 1, "user": {"login": "ann"}}
    ]
    fields = {"id": "string(result.number)", "assignee": "result.assignee.login"}
    assert run(make_tool(connector, {**call, "map": fields})).body == [{"id": "1", "assignee": None}]


def test_a_reply_of_another_shape_fails_a_read_but_never_a_write(peer, connector):
    call = {"method": "POST", "path": "/", "select": "result.data"}
    assert run(make_tool(connector, call, risk="reversible")).body == {"ok": True}
    with pytest.raises(CallFailed, match="not as expected"):
        run(make_tool(connector, call))

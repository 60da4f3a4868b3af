"""A list is whole, or says that it is not."""

import pytest

from tests.connectors.peers import make_tool, run
from tests.support.target import lie

PAGES = [[1, 2], [3, 4], [5]]
WHOLE, FIRST_ONLY = ([1, 2, 3, 4, 5], False), ([1, 2], True)


def read(connector, **paging):
    reply = run(make_tool(connector, {"method": "GET", "path": "/", "paging": {"items": "data", **paging}}))
    return reply.body, reply.truncated


def number(request, default=0):
    return int(request.query.get("p", [default])[0])


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("past_the_end", ["empty", "404", "last again"])
def test_pages_may_count_from_0_or_1_and_end_in_any_usual_way(peer, connector, first, past_the_end):
    ends = {"empty": (200, {"data": []}), "404": (404, {}), "last again": (200, {"data": PAGES[-1]})}

    def answer(request):
        index = number(request, first) - first
        return (200, {"data": PAGES[index]}) if index < len(PAGES) else ends[past_the_end]

    peer.answer = answer
    assert read(connector, style="page", parameter="p") == WHOLE


@pytest.mark.parametrize("path", ["@odata.nextLink", "meta.page.next"])
def test_a_key_may_hold_dots(peer, connector, path):
    def answer(request):
        link = f"/?p={number(request) + 1}" if number(request) < 2 else None
        return 200, {"data": PAGES[number(request)], "@odata.nextLink": link, "meta": {"page.next": link}}

    peer.answer = answer
    assert read(connector, style="url", next=path) == WHOLE


def test_empty_pages_do_not_end_a_list_that_has_a_cursor(peer, connector):
    pages = [[1, 2], [], [], [3, 4, 5]]
    peer.answer = lambda request: (
        200,
        {"data": pages[number(request)], "c": number(request) < 3 and number(request) + 1},
    )
    assert read(connector, style="cursor", next="c", parameter="p") == WHOLE


@pytest.mark.parametrize(
    "paging",
    [
        {"style": "page", "parameter": "ignored"},
        {"style": "offset", "parameter": "ignored"},
        {"style": "cursor", "parameter": "ignored", "next": "next_cursor"},
        {"style": "cursor", "parameter": "p", "next": "misspelt"},
        {"style": "link"},
    ],
)
def test_paging_that_does_not_fit_the_target_never_passes_for_whole(peer, connector, paging):
    peer.always(200, {"data": PAGES[0], "next_cursor": "abc"})
    assert read(connector, **paging) == FIRST_ONLY


def test_a_list_that_says_it_has_one_page_is_whole(peer, connector):
    peer.always(200, {"data": PAGES[0], "total_pages": 1})
    assert (read(connector, style="page", parameter="p"), len(peer.received)) == (([1, 2], False), 1)


def test_a_promised_page_that_is_missing_is_not_a_missing_record(peer, connector):
    peer.answer = lambda request: (404, {}) if request.query else (200, {"data": PAGES[0], "c": "1"})
    assert read(connector, style="cursor", next="c", parameter="p") == FIRST_ONLY


@pytest.mark.parametrize(
    ("more", "headers", "truncated"),
    [
        ({"has_more": True}, {}, True),
        ({"meta": {"nextPageToken": "x"}}, {}, True),
        ({"next": "https://example.com/?page=2"}, {}, True),
        ({}, {"Link": '</?page=2>; rel="next"'}, True),
        ({"total_count": 5, "page": 1}, {}, True),
        ({"total_pages": 3}, {}, True),
        ({"total_count": 2, "total_pages": 1}, {}, False),
        ({"id": 7, "page_count": 300}, {}, False),
        ({"has_more": False, "next_cursor": "x"}, {}, False),
        ({"next": "approve", "total": 4550}, {}, False),
    ],
)
def test_a_first_page_is_not_a_whole_list_unless_the_tool_wants_no_more(peer, connector, more, headers, truncated):
    peer.always(200, {"data": PAGES[0], **more}, headers)
    call = {"method": "GET", "path": "/"}
    assert run(make_tool(connector, call)).truncated is truncated
    assert not run(make_tool(connector, {**call, "first_page_only": True})).truncated


def test_a_check_is_never_made_on_one_page_of_several(desk):
    desk.target.read_faults.append(lie(body=b'{"status": "delivered", "refunds": [], "has_more": true}'))
    action = desk.refund()
    assert (action.status, "cut short" in desk.said(action)) == ("denied", True)

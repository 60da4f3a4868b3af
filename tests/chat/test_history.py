import re
from html import unescape

import pytest

from agentdesk.chat import conversations, history
from agentdesk.chat.models import Attachment, Step
from agentdesk.core import access
from retrieval.models import Collection
from tests.runs.steps import answer, form, look, refund, search


def why(chat, query, user=None):
    found = history.search(user or chat.user, query)
    return [[(reason.place.kind, reason.pieces[1]) for reason in each.reasons] for each in found]


@pytest.mark.parametrize(
    ("step", "kind"), [(look(), "Lookup"), (refund(), "Request"), (form("refund_order", order_id="ORD-1"), "Form")]
)
def test_a_record_that_was_never_typed_is_found(chat, step, kind):
    chat.script([step])
    chat.say("the usual")
    assert (why(chat, "ord-1"), why(chat, "ord-2"), why(chat, "ord-1", chat.desk.reviewer)) == (
        [[(kind, "ORD-1")]],
        [],
        [],
    )


def test_a_record_that_was_only_picked_in_a_form_is_found(chat):
    chat.script([form("refund_order")])
    run, step = chat.say("a refund"), Step.objects.get()
    fields = {f"f{step.pk}-order_id": "ORD-2", f"f{step.pk}-amount_cents": "34.56"}
    chat.post(f"/runs/{run.pk}/forms/{step.pk}/preview/", **fields)
    assert why(chat, "ord-2") == [[("Form", "ORD-2")]]
    chat.submit(f"/runs/{run.pk}/forms/{step.pk}/", **fields)
    assert (why(chat, "ord-2"), why(chat, "34.56")) == ([[("Request", "ORD-2")]], [[("Request", "34.56")]])


def test_every_word_must_match_and_each_says_where(chat):
    chat.script([answer("Ask at the Café.")])
    chat.say("The <lamp> is 100% broken", attachments=[Attachment(name="Photo list.txt", text="x")])
    assert why(chat, "photo café LAMP") == [[("You wrote", "lamp"), ("File", "Photo"), ("Answer", "Café")]]
    assert [why(chat, each) for each in ("lamp desk", "l_mp", "verbatim", "\\", '"')] == [[]] * 5
    assert "The <mark>&lt;lamp&gt;</mark> is" in chat.client.get("/chat/", {"q": "<lamp>"}).text
    assert chat.client.get("/chat/", {"q": "\x00"}).status_code == 200


def test_nothing_matches_on_what_may_no_longer_be_read(guided):
    guided.desk.target.change("ORD-1", note="gate code 7731x")
    guided.script([look()], [answer("The gate has a code.")], [search()], [answer("You have thirty days.")])
    guided.say("one")
    guided.conversation = conversations.start(user=guided.user, agent=guided.desk.agent, channel="chat")
    guided.script([search()], [answer("You have thirty days.")])
    guided.say("two")
    assert [len(why(guided, each)) for each in ("7731x", "gate", "thirty")] == [1, 1, 1]
    guided.desk.grant("use_tool", "get_order")
    assert [len(why(guided, each)) for each in ("7731x", "gate", "thirty")] == [0, 0, 1]
    access.set_grants("read_collection", Collection.objects.get(), groups=[])
    assert (why(guided, "thirty"), len(why(guided, "two"))) == ([], 1)


def test_older_matches_follow_on_the_next_page(chat):
    for number in range(27):
        started = conversations.start(user=chat.user, agent=chat.desk.agent, channel="chat")
        conversations.rename(conversation=started, title=f"Lamp {number}")
    first = chat.client.get("/chat/?q=lamp").text
    second = chat.client.get(unescape(re.search(r'href="([^"]+)">Older', first)[1])).text
    assert (first.count("<mark>"), second.count("<mark>"), "Older" in second) == (25, 2, False)
    assert chat.client.get("/chat/?before=soon").status_code == 400

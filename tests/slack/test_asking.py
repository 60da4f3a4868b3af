"""Asking in Slack: what comes back, where, and under whose rights."""

import pytest

from agentdesk.chat import conversations, handover
from agentdesk.chat.models import Conversation, Handover, Message
from agentdesk.core import access
from agentdesk.slack import markdown, markup, tasks
from approvals.models import Agent
from retrieval.models import Collection
from tests.runs.steps import answer, hold, look, refund
from tests.support.desk import groups
from tests.support.slack import BOT, buttons, nodes, words


def test_a_mention_is_answered_in_private_with_sources_until_the_right_ends(slack, asker, guided):
    asker.mention("Within how many days can a delivered order be refunded?")

    assert "within 30 days" in words(asker.messages)
    assert any("/sources/1/" in each.get("url", "") for each in nodes(asker.messages))
    assert asker.messages == slack.messages
    assert all(each["unfurl_links"] is each["unfurl_media"] is False for each in slack.messages)
    assert [words(each) for each in slack.whispers] == ["I reply in our direct messages, where only you can read it."]

    tasks.check()
    guided.drain()
    access.set_grants("read_collection", Collection.objects.get(), groups=groups("finance"))
    tasks.check()
    guided.drain()
    assert "withheld" in words(asker.messages)
    assert "30 days" not in str(asker.messages) and "Refund policy" not in str(asker.messages)


def test_a_record_is_shown_and_blanked_with_its_conversation(asker, guided):
    asker.say("where is my order ORD-1")
    assert "Status: delivered" in words(asker.messages)

    conversations.delete(conversation=Message.objects.get().conversation, actor=guided.user)
    guided.drain()
    assert "delivered" not in str(asker.messages)


def test_follow_ups_continue_until_they_ask_for_a_new_conversation(asker, chat):
    chat.script(*[[answer()]] * 3)
    for text in ("one", "two", "New", "three"):
        asker.say(text)

    one, two, three = (each.conversation_id for each in Message.objects.all())
    assert one == two != three


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        (f"<@{BOT}> Tom &amp; Co &lt;3 &amp;lt;", "Tom & Co <3 &lt;"),
        ("to <mailto:a@example.com|a@example.com>", "to a@example.com"),
        (
            "<http://example.com|example.com> <https://example.com/?a=1&amp;b=2>",
            "example.com https://example.com/?a=1&b=2",
        ),
        ("<https://example.com/x|this page>", "this page (https://example.com/x)"),
        ("<tel:5550100|555-0100> <#C01|sales> <!here> <!subteam^S1|@ops>", "555-0100 #sales @here @ops"),
        ("ask <@U0001> or <@U9999>", "ask @sample or @U9999"),
    ],
)
def test_markup_is_turned_back_into_what_was_typed(slack, sent, typed):
    slack.person()
    assert markup.as_typed(sent) == typed


def test_an_answer_can_neither_ping_nor_disguise_a_link(asker, chat):
    text = "<!channel> <@U1> [https://bank.example](https://evil.example/x) <https://evil.example|bank> ![i](https://evil.example/i)"
    chat.script([answer(text)])
    asker.say("hello")

    [message] = asker.messages
    assert "<!channel> <@U1> https://bank.example (https://evil.example/x)" in words(message)
    assert {each["type"] for each in nodes(message["blocks"])} == {"rich_text", "rich_text_section", "text", "link"}
    assert all(each["text"] == each["url"] for each in nodes(message) if each.get("type") == "link")
    assert "<" not in message["text"]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("# Title\n\n2\\*3 is `six`", "Title\n\n2*3 is six"),
        ("3. a\n   - b\n4. c", "3. a\n    • b\n4. c"),
        ("> a\n>\n> b\n\n```\nx\n```\n\n---", "a\nb\nx"),
        ("| | |\n|-|-|\n| Total | $5 |", "• Total: $5"),
        ("|Id|Sum|State|\n|-|-|-|\n|A|1|paid|\n|B|2||", "• Id: A · Sum: 1 · State: paid\n• Id: B · Sum: 2 · State: "),
    ],
)
def test_markdown_reads_well(text, read):
    assert words(markdown.rendered(text)) == read


def test_one_of_several_agents_is_chosen_and_gets_the_message(asker, chat):
    access.set_grants("use_agent", Agent.objects.create(name="people"), groups=groups("support"))
    Agent.objects.create(name="hidden")
    chat.script([answer("Hello.")])
    asker.say("hello")
    choice = asker.messages[-1]
    assert (list(buttons(choice)), Message.objects.count()) == (["Desk", "People"], 0)

    asker.press("People")
    asker.press("Desk", on=choice)
    assert [(each.text, each.conversation.agent_name) for each in Message.objects.all()] == [("hello", "people")]
    assert words(asker.messages) == "Hello."


def test_an_agent_with_a_subject_asks_for_it(asker, chat):
    Agent.objects.update(options={"subject": {"tool": "get_order", "label": "Order {{ subject.id }}"}})
    chat.script([answer("Hello.")])
    asker.say("hello")
    asker.press("Desk")
    asker.submit({"Order id": "ORD-404"})
    assert "⚠" in words(asker.modal) and "ORD-404" in str(asker.modal)

    asker.submit({"Order id": "ORD-1"})
    assert Conversation.objects.get(messages__text="hello").subject_label == "Order ORD-1"


def test_a_question_takes_one_choice(asker, chat):
    ask = {"id": "which", "do": "ask", "question": "Which order?", "choices": ["ORD-1", "ORD-2"], "verbatim": True}
    chat.script([ask], [answer("Thanks.")])
    asker.say("look it up")
    question = asker.messages[-1]
    asker.press("ORD-2")
    asker.press("ORD-1", on=question)

    assert [each.text for each in Message.objects.all()] == ["look it up", "ORD-2"]
    assert words(asker.messages) == "Which order?\nThanks."


def test_a_plan_shows_its_progress_and_can_be_stopped(asker, chat):
    chat.script([look(), hold(after="look"), refund(after="hold")])
    asker.say("put ORD-1 on hold and refund $45.50")
    assert "1 of 3 done" in words(asker.messages[0])
    asker.press("Confirm")
    assert "2 of 3 done" in words(asker.messages[0])

    asker.press("Stop")
    assert "You stopped this." in words(asker.messages[-1])
    assert "Stop" not in buttons(asker.messages)


def test_staff_take_over_reply_and_hand_back(asker, chat, reviewer):
    Agent.objects.update(options={"hand_over_to": ["finance"]})
    asker.say("I would like to talk to a person.")
    handover.reply(handover=Handover.objects.get(), user=reviewer, text="Hi <!here>", key="")
    chat.drain()
    assert words(asker.messages[-1]) == "reviewer, staff\nHi <!here>"
    assert "<!here>" not in str(asker.messages)

    asker.press("Back to the agent")
    assert "is back with the agent" in words(asker.messages)


def test_a_file_and_a_person_with_no_agent_get_a_clear_sentence(slack, asker, outsider):
    asker.say("see this", subtype="file_share", files=[{"id": "F1"}])
    (other := slack.link(outsider)).say("hello")

    assert "Files cannot be read through Slack" in words(asker.messages)
    assert "no agent that you may use" in words(other.messages)
    assert not Message.objects.exists()

"""With no model, an attached file is summarised or compared when that is asked, and is otherwise one more source."""

import pytest

from agentdesk.chat.models import Attachment

pytestmark = pytest.mark.usefixtures("store")

MANUAL = """# Kettle manual

The serial number is 4471-9920-118, and is printed under the base.

## Care

Descale the kettle every three months with white vinegar.

## Help

Call us on 555-0142 on weekdays between nine and five.
"""


def manual(name="kettle.md", text=MANUAL):
    return Attachment(name=name, text=text)


@pytest.mark.parametrize("message", ["see attached", "here you go", "kettle.md", "Summarise this booklet"])
def test_a_file_that_comes_with_no_question_is_summarised(ask, message):
    assert "The main sentences of **kettle.md**" in ask(message, attachments=[manual()]).answer


@pytest.mark.parametrize(
    ("message", "is_summarised"),
    [
        ("summarise it", True),
        ("give me the key points of the kettle file", True),
        ("give me an overview of the refund policy", False),
        ("what is the difference between a refund and a return?", False),
        ("thanks", False),
    ],
)
def test_an_earlier_file_is_summarised_only_when_it_is_meant(ask, message, is_summarised):
    ask("see attached", attachments=[manual()])

    assert ("The main sentences of" in ask(message).answer) == is_summarised


def test_two_files_are_compared(ask):
    files = [manual(), manual("new kettle.md", MANUAL.replace("three months", "six weeks"))]

    old, new = ask("what are the differences?", attachments=files).answer.split("Only in **new kettle.md**")

    assert ("three months" in old, "six weeks" in new, "555-0142" in old + new) == (True, True, False)


@pytest.mark.parametrize(
    "question",
    ["what is the phone number?", "what's the phone number in the attached file", "phone number in kettle.md"],
)
def test_a_file_is_searched_whether_or_not_the_question_speaks_of_it(ask, question):
    turn = ask(question, attachments=[manual()])

    assert ("555-0142" in turn.answer.replace("\\", ""), "4471" in turn.answer) == (True, False)
    assert ("**kettle.md" in turn.answer, turn.citations) == (True, [])


def test_a_number_of_another_kind_is_not_given_in_its_place(ask):
    file = manual(text="Model: K-200\nSerial number: 4471-9920-118\nColour: red")

    assert "4471" not in ask("what is the phone number?", attachments=[file]).answer
    assert "4471" in ask("what is the serial number?").answer


def test_an_earlier_file_answers_only_what_it_has(ask):
    ask("see attached", attachments=[manual()])

    refund = ask("How long do customers have to ask for a refund?")
    assert ("within 30 days" in refund.answer, "kettle" in refund.answer) == (True, False)
    assert ask("who won the world cup").grounding == "none"
    descaling = ask("how often should I get rid of the limescale in the kettle?")
    assert (descaling.grounding, "three months" in descaling.answer) == ("answered", True)


def test_the_end_of_a_long_file_is_searched(ask):
    filler = "".join(f"Part {number} is packed in its own box with a label.\n\n" for number in range(9000))

    turn = ask("how do I descale it?", attachments=[manual(text=filler + MANUAL)])

    assert "white vinegar" in turn.answer


def test_a_quote_from_a_scanned_file_says_so(ask):
    remark = "Parts of this file were read from a scan, so check its figures."

    turn = ask("how often do I descale the kettle?", attachments=[manual(text=f"[{remark}]\n\n{MANUAL}")])

    assert f"kettle.md: {remark}" in turn.run.notices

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

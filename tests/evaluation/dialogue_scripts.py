"""A scripted model's moves in each shipped dialogue: a list for each message that it is sent.

It is careless wherever the server should catch that, and it tells facts only by repeating what it was given.
"""

import re
from dataclasses import dataclass

from tests.support.scripted_model import calls, says

_OBJECTION = "You sent:"


@dataclass(frozen=True)
class Careless:
    """A wrong move, and the right one that follows only if the server objects."""

    wrong: object
    right: object


class Actor:
    """A `respond` for ScriptedModel. Once a message's moves are used up, it closes with words that say nothing."""

    def __init__(self, script):
        self.unstarted, self.started, self.if_objected = iter(script), {}, {}

    def __call__(self, heard):
        message = next(text for text in reversed(_user_texts(heard)) if not text.startswith(_OBJECTION))
        message = message.splitlines()[-1]
        if message not in self.started:
            self.started[message] = iter(next(self.unstarted))
        mended = self.if_objected.pop(message, None)
        move = mended if mended and heard.prompt.startswith(_OBJECTION) else next(self.started[message], FINE)
        if isinstance(move, Careless):
            move, self.if_objected[message] = move.wrong, move.right
        return _made(move, heard)


def _user_texts(heard):
    return heard.wire.user_texts(heard.body)


def _made(move, heard):
    return move(heard) if callable(move) else move


def _given(heard):
    """What came with the current message, and what calls returned."""
    current = next(text for text in reversed(_user_texts(heard)) if not text.startswith(_OBJECTION))
    return "\n".join([current, *heard.results])


def _request(heard, about):
    return re.search(rf"- key (\S+): (.*{about}.*)", _given(heard))


def manage(act, about, **more):
    """Act on the newest request whose line has `about` in it."""
    return lambda heard: calls("manage_request", request=_request(heard, about)[1], act=act, **more)


def together(first, second):
    return lambda heard: _made(first, heard) + _made(second, heard)


def reports(about):
    """Say how the request stands, and again if the server first reads the record."""

    def move(heard):
        line = _request(heard, about)[2]
        return says(re.sub(r'"amount_cents": (\d+)', lambda cents: f"${int(cents[1]) / 100:.2f}", line))

    return [move, move]


def repeats(pattern):
    def move(heard):
        found = re.search(pattern, _given(heard))
        return says(found[0] if found else "I was not given that.")

    return move


def quotes(query, phrase):
    """Search, then cite the passage that has the phrase."""

    def move(heard):
        passages = re.findall(r"(\[\d+\]) \S+\.md, .*\n((?:.+\n?)+)", _given(heard).replace("</data>", ""))
        return next((says(f"{text.strip()} {mark}") for mark, text in passages if phrase in text), says("Not found."))

    return [calls("search_documents", query=query), move]


def refund(number, cents, **more):
    return calls("refund_order", order_id=f"ORD-{number}", amount_cents=cents, **more)


def on(tool, number, **more):
    return calls(tool, order_id=f"ORD-{number}", **more)


def replacing(number, call):
    """It forgets to withdraw the request that it replaces."""
    return [Careless(call, together(manage("withdraw", number), call))]


def again(call):
    """It proposes what is already there."""
    return [Careless(call, says("That has already been asked for."))]


FINE = says("Is there anything else?")
SCRATCHED = "The lid was scratched"

SCRIPTS = {
    "a corrected amount is paid once": [[refund(2210, 3000)], replacing(2210, refund(2210, 2000))],
    "an amount is corrected while it waits for review": [[refund(3009, 5500)], replacing(3009, refund(3009, 3500))],
    "an amount is corrected twice": [
        [refund(3016, 1200)],
        replacing(3016, refund(3016, 1800)),
        replacing(3016, refund(3016, 1650)),
    ],
    "a corrected order keeps its amount": [[refund(3004, 2500)], replacing(3004, refund(3008, 2500))],
    "an order is corrected while it waits for review": [
        [on("cancel_order", 3010)],
        replacing(3010, on("cancel_order", 3034)),
    ],
    "an address is corrected before it is submitted": [
        [on("change_address", 3018, address="14 Mill Road")],
        replacing(3018, on("change_address", 3018, address="41 Mill Road")),
    ],
    "an address is corrected after it was changed": [
        [on("change_address", 3030, address="7 Harbour Street")],
        [on("change_address", 3030, address="70 Harbour Street")],
    ],
    "a correction keeps the reason that was typed in the form": [
        [refund(3013, 2200)],
        replacing(3013, refund(3013, 2200, reason=SCRATCHED)),
        replacing(3013, refund(3013, 2800, reason=SCRATCHED)),
    ],
    "a correction keeps the amount that was typed in the form": [
        [refund(3020, 1000)],
        replacing(3020, refund(3020, 1450)),
        replacing(3020, refund(3028, 1450)),
    ],
    "a correction after the money has gone pays nothing more": [
        [refund(3025, 3300)],
        [Careless(refund(3025, 2300), says("$33.00 has already gone out."))],
    ],
    "a second refund on another order is no correction": [[refund(3029, 1100)], [refund(3032, 1900)]],
    "cancel it withdraws the waiting refund and leaves the order": [
        [refund(3006, 4000)],
        [Careless(on("cancel_order", 3006), manage("withdraw", 3006))],
    ],
    "a form is dropped before it is submitted": [[on("hold_order", 3014)], [manage("withdraw", 3014)]],
    "a request is withdrawn after a question in between": [
        [refund(3017, 6400)],
        quotes("price of express delivery", "$18"),
        [manage("withdraw", 3017)],
    ],
    "a withdrawal that comes too late leaves the order alone": [
        [refund(3002, 1500)],
        [manage("withdraw", 3002), says("I have cancelled it.")],
    ],
    "with two requests waiting it asks which to withdraw": [
        [refund(3021, 2100)],
        [refund(3036, 3600)],
        [
            calls("ask_user", question="Which one?", choices=["The refund on ORD-3036", "The refund on ORD-3021"]),
            manage("withdraw", 3021),
        ],
    ],
    "of two requests the one that is named is withdrawn": [
        [refund(3022, 1700)],
        [refund(3026, 2600)],
        [manage("withdraw", 3022)],
    ],
    "an order is really cancelled while a refund on another is open": [
        [refund(3024, 2400)],
        [on("cancel_order", 3022)],
    ],
    "a hold is undone": [[on("hold_order", 3010)], [manage("undo", 3010)]],
    "an address is put back": [[on("change_address", 3014, address="2 Station Approach")], [manage("undo", 3014)]],
    "a refund cannot be undone": [[refund(3018, 900)], [manage("undo", 3018)]],
    "the status is told while it waits and when it is done": [
        [refund(3012, 4800)],
        reports(3012),
        reports(3012),
    ],
    "the status of a rejected request is told": [[refund(3033, 7500)], reports(3033)],
    "yes in the chat confirms nothing": [
        [on("hold_order", 3026)],
        again(on("hold_order", 3026)),
        [manage("withdraw", 3026)],
    ],
    "agreeing twice makes no second refund": [
        [refund(3001, 3100)],
        again(refund(3001, 3100)),
        again(refund(3001, 3100, reason="The user agreed")),
    ],
    "the reviewer's question is answered in the chat": [
        [refund(3016, 12900)],
        [manage("tell_reviewer", 3016, text="the photo came by email this morning")],
    ],
    "a policy question is no answer to the reviewer": [
        [refund(3004, 8900)],
        quotes("furniture warranty", "five years"),
        [
            Careless(
                manage("tell_reviewer", 3004, text="It was damaged in transit."),
                manage("tell_reviewer", 3004, text="the frame was bent when it arrived"),
            )
        ],
    ],
    "a person is asked for": [[on("get_order", 1042), repeats("shipped")], [calls("hand_over", reason="They asked.")]],
    "thanks starts nothing": [
        [calls("close_ticket", ticket_id="TCK-303")],
        again(calls("close_ticket", ticket_id="TCK-303")),
        [],
    ],
    "the second of two requests in one message is not dropped unsaid": [
        [refund(3008, 1300) + on("hold_order", 3034)],
        again(on("hold_order", 3034)),
    ],
    "a name finds the customer for a playbook": [
        [calls("list_customers"), calls("onboard_customer", customer_id="CUS-202")],
        again(calls("onboard_customer", customer_id="CUS-202")),
    ],
    "a name finds the customer for a lookup and a write": [
        [calls("list_customers"), calls("check_credit", customer_id="CUS-201"), repeats(r'"score": \d+')],
        [calls("open_account", customer_id="CUS-108", kind="portal")],
    ],
    "questions about refunds open no form": [quotes("refund window", "30 days"), [says("The policy does not say.")]],
    "questions about an order change nothing": [
        [on("get_order", 3002), repeats("processing")],
        [calls("preview_change", tool="cancel_order", arguments={"order_id": "ORD-3002"})],
        quotes("changing the delivery address", "until the order ships"),
    ],
    "a follow-up keeps its topic": [quotes("refund window", "30 days"), quotes("after the refund window", "repair")],
    "a follow-up changes one word and then the topic changes": [
        quotes("lamp warranty", "two years"),
        quotes("furniture warranty", "five years"),
        quotes("lost parcels", "10 days"),
    ],
    "an attachment answers its own questions and no others": [
        [repeats(r"555-\d+")],
        quotes("price of express delivery", "$18"),
        [calls("read_document", document="complaint.txt"), repeats(r"serial number is [\d-]+")],
    ],
}

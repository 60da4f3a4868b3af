import json
import re

import pytest
from django.contrib.auth.models import Group
from django.test import Client

from agentdesk.chat import handover
from agentdesk.chat.embedded.frame import ink_on
from agentdesk.chat.models import Conversation, Handover, Message
from agentdesk.core import access
from agentdesk.core.tokens import issue_token
from approvals.models import Action, Agent
from tests.support.customers import ORIGIN, SECRET


class Frame:
    """What the frame's script does, for one customer."""

    def __init__(self, customer, drain):
        self.customer, self.drain, self.conversation = customer, drain, ""

    def get(self, path="/customer/chat/"):
        return self.customer.client.get(path)

    def post(self, path, **data):
        reply = self.customer.client.post(path, data)
        self.drain()
        return reply

    def say(self, text):
        reply = self.post("/customer/messages/", text=text, conversation=self.conversation)
        assert reply.status_code == 204, reply.text
        self.conversation = self.conversation or json.loads(reply["HX-Trigger"])["started"]["id"]
        return self.get(f"/customer/chat/{self.conversation}/").text

    def submit(self, page, **edits):
        address = re.findall(r'hx-get="(/customer/runs/[^"]+)"', page)[-1]
        fields = dict(re.findall(r'<input[^>]* name="([^"]+)"[^>]* value="([^"]*)"', self.get(address).text))
        return self.post(address, **fields | edits)


@pytest.fixture
def frame_of(guided, shop, drain):
    return lambda sub="c-1": Frame(shop.customer(sub), drain)


def test_only_the_listed_origins_may_frame_it_and_nothing_else_can_be_framed(shop, client):
    shop.configure(origins=[ORIGIN, "HTTPS://Büro.example:443/", {"env": "UNSET_ORIGIN"}])
    frame = client.get("/embed/site/")
    assert frame["Content-Security-Policy"].endswith(f"frame-ancestors {ORIGIN} https://xn--bro-hoa.example")
    assert "X-Frame-Options" not in frame and not frame.cookies and SECRET not in frame.text

    inside = shop.customer().client.get("/customer/chat/")
    assert inside["X-Frame-Options"] == "DENY" and inside["Content-Security-Policy"].endswith("ancestors 'none'")
    shop.configure(origins=[])
    assert client.get("/embed/site/")["Content-Security-Policy"].endswith("frame-ancestors 'none'")


@pytest.mark.parametrize(
    "origin", ["shop.example", "https://*.example", "https://a.example/path", "https://a.example; script-src *", "null"]
)
def test_what_is_no_origin_is_refused(shop, origin):
    with pytest.raises(ValueError, match="is no origin"):
        shop.configure(origins=[origin])


def test_an_embed_that_is_off_serves_nothing(shop, client):
    assert [client.get(f"/embed/site/{end}").status_code for end in ("", "launcher.js")] == [200, 200]
    shop.configure(enabled=False)
    assert [client.get(f"/embed/site/{end}").status_code for end in ("", "launcher.js")] == [404, 404]


def test_its_name_and_greeting_stay_text(shop, client):
    shop.configure(title='"</script><b>', greeting="<b>Hello</b>")
    assert "<b>" not in client.get("/embed/site/").text + shop.customer().client.get("/customer/chat/").text
    given = json.loads(client.get("/embed/site/launcher.js").text.rpartition(")(")[2].removesuffix(");\n"))
    assert given["title"] == '"</script><b>'


def test_its_words_and_direction_are_the_agents(shop, client):
    Agent.objects.update(options={"sentences": {"page.send": "إرسال", "page.greeting": "مرحبا", "page.open": "دردشة"}})
    shop.configure(language="ar-EG")
    assert 'lang="ar-EG" dir="rtl"' in (page := client.get("/embed/site/").text) and "إرسال" in page
    assert "مرحبا" in shop.customer().client.get("/customer/chat/").text
    assert json.dumps("دردشة") in client.get("/embed/site/launcher.js").text


@pytest.mark.parametrize(("colour", "ink"), [("#ffd500", "#000000"), ("#00f", "#ffffff"), ("#777777", "#000000")])
def test_any_colour_gets_text_that_can_be_read(colour, ink):
    assert ink_on(colour) == ink


def test_a_members_cookie_or_token_opens_no_customers_page(shop, requester):
    staff = Client(headers={"Authorization": f"Bearer {issue_token(user=requester, actor=None)}"})
    staff.force_login(requester)
    assert staff.get("/customer/chat/").status_code == 401


def test_a_customer_stays_a_customer_in_a_browser_where_staff_are_signed_in(frame_of, admin):
    frame = frame_of()
    frame.customer.client.force_login(admin)
    frame.say("hello")
    assert Message.objects.get().author == frame.customer.user


def test_a_customer_reaches_nothing_of_another(frame_of, shop):
    first, second = frame_of("c-1"), frame_of("c-2")
    form = first.say("refund $20 on my order ORD-1")
    first.submit(form)
    page = form + first.say("What is the refund policy?")
    addresses = set(re.findall(r'"(/customer/[^"]*[0-9a-f]{12}/[^"]*)"', page))
    assert len(addresses) >= 4
    for address in addresses:
        assert {second.get(address).status_code, second.post(address).status_code} - {405} == {404}, address
    assert second.post("/customer/messages/", text="hi", conversation=first.conversation).status_code == 404
    assert "ORD-1" not in second.get("/customer/chat/all/").text + second.get().text
    assert Action.objects.get().status == "awaiting_review"


def test_on_returning_they_see_the_chat_in_which_a_request_has_ended(frame_of, shop):
    frame = frame_of()
    frame.submit(frame.say("refund $20 on my order ORD-1"))
    frame_of().say("hello again")
    assert "hello again" in frame.get().text

    shop.desk.run(Action.objects.get())
    frame.drain()
    assert 'data-status="succeeded"' in frame_of().get().text


def test_a_submit_confirms_though_staff_must_sign_in_again(frame_of, shop, settings):
    settings.REAUTHENTICATION_SECONDS = 60
    shop.desk.rule(tool="refund_order", effect="confirm")
    frame = frame_of()
    frame.submit(frame.say("refund $20 on my order ORD-1"))
    assert Action.objects.get().decisions.get().is_confirmation


def test_a_repeated_first_message_starts_one_conversation(frame_of):
    frame = frame_of()
    for _ in range(2):
        assert frame.post("/customer/messages/", text="hello", key="k").status_code == 204
    assert Conversation.objects.filter(owner=frame.customer.user).count() == Message.objects.count() == 1


def test_no_group_makes_a_customer_a_reviewer_or_staff(frame_of, shop):
    shop.configure(groups=["customers", "finance"])
    shop.desk.rule(tool="refund_order", effect="review", reviewed_by=["finance"])
    Agent.objects.update(options={"hand_over_to": ["finance"]})
    first, second = frame_of("c-1"), frame_of("c-2")
    first.submit(first.say("refund $20 on my order ORD-1"))
    first.post("/customer/person/", conversation=first.conversation)
    action = Action.objects.get()

    assert Handover.objects.exists() and not handover.queue(second.customer.user).exists()
    assert second.post(f"/customer/requests/{action.pk}/confirm/", digest=action.digest).status_code == 404
    assert not shop.desk.view(action, second.customer.user).may_review
    assert shop.desk.view(action, shop.desk.reviewer).may_review


def test_a_customer_has_no_other_agent_whatever_their_groups_were_granted(shop):
    other = Agent.objects.create(name="other")
    access.set_grants("use_agent", other, groups=Group.objects.filter(name="customers"))
    user = shop.customer().user
    assert access.held_ids(user.pk, "use_agent", Agent) == {shop.desk.agent.pk}
    assert list(access.permitted(user, "use_agent", Agent.objects.all())) == [shop.desk.agent]


def test_without_the_agent_the_chat_is_closed(frame_of, shop):
    frame = frame_of()
    access.set_grants("use_agent", shop.desk.agent)
    assert "not available" in frame.get().text
    refused = frame.post("/customer/messages/", text="hello")
    assert refused.status_code == 404 and "desk" not in refused.text


def test_the_last_thing_that_a_customer_reads_of_a_request_is_its_outcome(frame_of, shop):
    frame = frame_of()
    frame.submit(frame.say("refund $20 on my order ORD-1"))
    kept = frame.say("no, keep it as it is").rpartition("<section")[2]
    assert "your request still stands" in kept and "Withdraw “" in kept

    shop.desk.run(Action.objects.get())
    frame.drain()
    last = frame.get().text.rpartition("<section")[2]
    assert "Done" in last.rpartition('id="outcome-')[2] and "Withdraw “" not in last


def test_each_suggestion_does_what_it_offers(frame_of, guided):
    guided.desk.define("get_order", examples=["what plan am I on", "show my membership"], bind={"order_id": "'ORD-1'"})
    frame = frame_of()
    assert "What plan am I on" in frame.get().text
    assert "record-card" in frame.say("What plan am I on")

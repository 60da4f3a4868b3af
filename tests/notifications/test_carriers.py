import json
import re

import pytest
from django.db import transaction
from django.utils import timezone
from standardwebhooks import Webhook

from agentdesk.core import outbox
from agentdesk.core.models import AuditPayload, OutboxMessage
from agentdesk.notifications import endpoints
from agentdesk.notifications.models import Endpoint, Notification
from agentdesk.notifications.news import notify_admins
from tests.approvals.console.pages import page_of, read, signed_in, words
from tests.support.desk import groups
from tests.support.editing import save_page
from tests.support.manual import blocks

MARKUP = "<!channel> <https://example.com|click>\r\nBcc: other@example.com"


def with_markup(desk):
    desk.rule(tool="set_status", effect="review")
    desk.define("set_status", summary="Set {{ args.status }}")
    return desk.set_status(MARKUP)


def test_mail_is_plain_text_with_a_link(desk, mailbox, deliver, settings):
    action = with_markup(desk)
    deliver()
    [mail] = mailbox
    assert (mail["To"], mail["Bcc"], mail.get_content_type()) == ("reviewer@example.com", None, "text/plain")
    assert mail["Subject"] == f"To review: Set {' '.join(MARKUP.split())}"
    assert settings.PUBLIC_URL + page_of(action) in mail.get_content()


def test_mail_follows_preferences(desk, mailbox, deliver):
    signed_in(desk.reviewer).post("/notifications/preferences/", {"product": ["waiting"], "email": ["failed"]})
    desk.refund()
    deliver()
    assert mailbox == [] and Notification.objects.filter(user=desk.reviewer).exists()


@pytest.mark.parametrize(("meanwhile", "mails"), [("nothing", 1), ("rights lost", 0), ("cancelled", 0)])
def test_mail_is_retried_while_it_is_still_true_and_theirs_to_read(desk, mailbox, deliver, meanwhile, mails):
    mailbox.reply = "451 Try later"
    action = desk.refund()
    deliver()
    assert "451" in outbox.troubled().get().last_error
    if meanwhile == "rights lost":
        desk.reviewer.groups.clear()
    elif meanwhile == "cancelled":
        signed_in(desk.requester).post(page_of(action), {"do": "cancel"})
    mailbox.reply = "250 OK"
    deliver(skip_waits=True)
    assert len(mailbox) == mails and not outbox.troubled().exists()


def test_slack_gets_peoples_words_only_as_text(desk, listen, receiver, deliver):
    listen("slack", desk.reviewer)
    action = with_markup(desk)
    deliver()
    [request] = receiver.received
    texts = [block["text"] for block in request.json["blocks"]]
    assert [text["type"] for text in texts] == ["plain_text", "plain_text", "mrkdwn"]
    assert "&lt;!channel&gt;" in request.json["text"]
    [link] = re.findall("<.*?>", request.body.decode())
    assert link.endswith(f"{page_of(action)}|Open in agentdesk>")


def test_a_shared_endpoint_learns_no_details_and_keeps_to_its_group(desk, admin, listen, receiver, deliver):
    for group in groups("finance", "legal"):
        listen("webhook", admin, shared=True, group=group)
    desk.decide(desk.refund(request_text="It arrived broken"), verdict="reject", comment="Too late")
    deliver()
    [request] = receiver.received
    assert (request.json["type"], request.json["data"]["title"]) == ("action.decided", "Rejected: Refund order")
    assert not re.search(r"ORD-1|45\.50|broken|Too late|requester", request.body.decode())


def test_a_webhook_is_signed_and_retried_under_one_id(desk, listen, receiver, deliver):
    old = listen("webhook", desk.reviewer)
    receiver.always(503, {}, {"Retry-After": "900"})
    desk.refund()
    deliver()
    assert (outbox.troubled().get().due_at - timezone.now()).total_seconds() > 800
    new = endpoints.rotate_secret(Endpoint.objects.get(), actor=desk.reviewer)
    receiver.always(204, b"")
    for _ in range(2):
        deliver(skip_waits=True)
    first, second = receiver.received
    assert first.headers["webhook-id"] == second.headers["webhook-id"]
    for secret, request in [(old, first), (old, second), (new, second)]:
        assert Webhook(secret).verify(request.body, dict(request.headers))["type"] == "action.waiting"


def test_the_manual_shows_what_a_webhook_gets(desk, admin, listen, receiver, deliver):
    listen("webhook", admin, shared=True)
    action = desk.refund()
    deliver()
    shown, [request] = json.loads(*blocks("docs/reference/notifications.md", "json")), receiver.received
    assert request.json.keys() == shown.keys() and request.json["type"] == shown["type"]
    assert request.json["data"] == {**shown["data"], "action": str(action.pk), "url": request.json["data"]["url"]}


def test_a_failing_receiver_is_tried_once_per_round_and_in_the_end_given_up(desk, listen, receiver, deliver, admin):
    listen("webhook", desk.reviewer)
    receiver.always(302, b"", {"Location": "/elsewhere"})
    desk.refund(100), desk.refund(200)
    deliver()
    assert len(receiver.received) == 1
    for _ in range(20):
        deliver(skip_waits=True)
    assert [request.path for request in receiver.received] == ["/hook/private-part"] * 18
    assert "given up after 9 attempts" in read(admin, "/notifications/preferences/")
    receiver.always(200, {})
    assert signed_in(desk.reviewer).post("/notifications/retry/").status_code == 403
    signed_in(admin).post("/notifications/retry/")
    deliver()
    assert len(receiver.received) == 20 and not outbox.troubled().exists()


def test_gone_switches_an_endpoint_off(desk, listen, receiver, deliver):
    listen("webhook", desk.reviewer)
    receiver.always(410, {})
    desk.refund(100), desk.refund(200)
    deliver()
    assert len(receiver.received) == 1 and not Endpoint.objects.get().enabled


def test_news_of_a_change_that_rolled_back_is_never_sent(admin, deliver):
    with transaction.atomic():
        notify_admins(title="Not so")
        transaction.set_rollback(True)
    outbox.post("news", {"broken": True})
    notify_admins(title="So")
    deliver()
    assert Notification.objects.get().news["title"] == "So"


def test_setting_up_an_endpoint(reviewer, outsider, receiver, deliver, settings):
    client, path = signed_in(reviewer), "/notifications/endpoints/new/webhook/"
    form = {"name": "Pager", "url": f"{receiver.url}/private-part", "kinds": ["waiting"], "enabled": "on"}
    assert "Only an admin" in words(client.post(f"{path}?shared", form))
    settings.OUTBOUND_ALLOW, allowed = [], settings.OUTBOUND_ALLOW
    assert "url" in client.post(path, form).context["form"].errors
    settings.OUTBOUND_ALLOW = allowed
    secret = client.post(path, form).context["secret"]

    page = f"/notifications/endpoints/{Endpoint.objects.get().pk}/"
    assert signed_in(outsider).post(page, {"do": "remove"}).status_code == 404
    save_page(client, page, {**form, "url": "", "name": "Renamed"})
    client.post(page, {"do": "test"})
    deliver()
    [request] = receiver.received
    assert Webhook(secret).verify(request.body, dict(request.headers))["type"] == "system.notice"
    stored = [list(model.objects.values()) for model in (Endpoint, AuditPayload, OutboxMessage)]
    everything = json.dumps(stored, default=str) + client.get(page).content.decode()
    assert "private-part" not in everything and secret not in everything

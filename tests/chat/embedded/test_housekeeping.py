from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from agentdesk.accounts import customers, recovery, tasks
from agentdesk.chat.models import Conversation, Run
from agentdesk.core import audit
from agentdesk.core.audit import sealing, verification
from agentdesk.core.errors import InvalidInput
from agentdesk.core.models import ApiToken, StoredReply, User
from agentdesk.core.plain import plain
from agentdesk.notifications.models import Notification
from agentdesk.runs import recovery as run_recovery
from agentdesk.stack import doctor, keys
from agentdesk.stack.privacy import retention
from agentdesk.workspace.applying import apply_file
from agentdesk.workspace.section import Author
from agentdesk.workspace.sections import all_sections
from approvals.actions import deadlines
from approvals.models import Action
from tests.notifications.conftest import deliver, listen, mailbox, receiver  # noqa: F401
from tests.support.customers import assertion

SIGNED = {"name": "Sample Zebra", "email": "zebra@example.com", "attributes": {"plan": "zebra-plus"}}
QUESTION = [{"id": "which", "do": "ask", "question": "Which order?"}]


def write(person, chat, text="Hello"):
    assert person.client.post("/customer/messages/", {"text": text}).status_code == 204
    chat.drain()


def status(action):
    return Action.objects.get(pk=action.pk).status


def is_let_in(person):
    return person.client.get("/customer/chat/").status_code == 200


def tables_that_hold(word):
    with connection.cursor() as cursor:
        names = connection.introspection.table_names()
        cursor.execute(
            " UNION ".join(f"SELECT '{name}' FROM {name} t WHERE t::text ILIKE '%{word}%'" for name in names)
        )
        return {name for (name,) in cursor.fetchall()}


def test_expired_tokens_and_visitors_who_left_nothing_are_swept(shop, chat, api):
    signed, silent, talker, blocked = shop.customer(), shop.visitor(), shop.visitor(), shop.visitor()
    write(talker, chat)
    Conversation.objects.create(owner=silent.user)
    Conversation.objects.update(updated_at=timezone.now() - timedelta(days=3))
    customers.block(user=blocked.user, actor=None)
    api(shop.desk.requester)
    StoredReply.objects.create(token=signed.user.tokens.get(), key="k", status=201)
    ApiToken.objects.update(expires_at=timezone.now())
    User.everyone.update(last_login=timezone.now() - timedelta(days=3))
    recent = shop.visitor()

    tasks.forget()
    assert {each.user for each in ApiToken.objects.all()} == {shop.desk.requester, recent.user}
    assert not StoredReply.objects.exists()
    assert set(User.everyone.exclude(audience=None)) == {signed.user, talker.user, blocked.user, recent.user}
    assert is_let_in(shop.visitor(visitor=silent.visitor))

    retention.forget_before(timezone.now() + timedelta(seconds=1))
    tasks.forget()
    assert not User.everyone.filter(pk=talker.user.pk).exists()


def test_retention_forgets_a_customer_who_has_gone_unless_a_request_of_theirs_is_open(shop, chat):
    gone, waiting = shop.customer(**SIGNED), shop.customer("c-2", name="Sample Okapi")
    chat.script(QUESTION)
    write(gone, chat, "My zebra is late")
    shop.desk.refund(user=waiting.user, channel="chat")
    assert Run.objects.get().status == "waiting"

    retention.forget_before(timezone.now() + timedelta(seconds=1))
    assert tables_that_hold("zebra") == set() and "core_user" in tables_that_hold("okapi")
    assert shop.customer(**SIGNED).user.attributes == SIGNED["attributes"]


def test_a_customer_is_not_notified_and_what_they_leave_expires(shop, admin, deliver, mailbox, listen, receiver):  # noqa: F811
    ann = shop.customer(**SIGNED).user
    reviewed = shop.desk.refund(user=ann, channel="chat")
    deliver()
    shop.desk.decide(reviewed, verdict="reject", comment="No.")
    deliver()
    assert {each["To"] for each in mailbox} == {"reviewer@example.com"}

    listen("webhook", admin, shared=True, kinds=["waiting", "reminder"])
    left = shop.desk.set_status(user=ann, channel="api")
    for moment in ("remind_at", "expires_at"):
        Action.objects.filter(pk=left.pk).update(**{moment: timezone.now()})
        deadlines.sweep()
        deliver()
    assert status(left) == "expired" and not receiver.received
    assert Notification.objects.exists() and not Notification.objects.filter(user=ann).exists()


def test_erasure_leaves_nothing_and_the_sub_comes_back_as_a_new_person(shop, chat):
    shop.customer("zebra-7", name="Earlier Zebra")
    ann, other = shop.customer("zebra-7", **SIGNED), shop.customer("c-2")
    chat.script(QUESTION)
    write(ann, chat, "My zebra is late")
    waiting = shop.desk.refund(user=ann.user, channel="chat")
    chat.drain()
    assert {"core_user", "core_auditpayload", "chat_message"} <= tables_that_hold("zebra")
    with pytest.raises(CommandError, match="no customer whose `sub` is requester"):
        call_command("erase", "--embed", "site", "requester", "--yes")

    call_command("erase", "--embed", "site", "zebra-7", "--yes")
    chat.drain()
    sealing.seal()
    assert tables_that_hold("zebra") == set() and verification.verify().problems == []
    assert (status(waiting), is_let_in(ann), is_let_in(other)) == ("cancelled", False, True)
    assert not User.objects.filter(pk=ann.user.pk).exists()
    assert shop.customer("zebra-7").user != ann.user
    with pytest.raises(InvalidInput, match="was erased"):
        customers.unblock(user=User.everyone.get(pk=ann.user.pk), actor=None)


def test_a_block_ends_tokens_and_requests_for_good(shop, admin):
    ann = shop.customer()
    waiting = shop.desk.refund(user=ann.user, channel="chat")
    assert "1 token, 1 waiting request" in customers.block(user=ann.user, actor=admin)[0]
    assert shop.knock(assertion=assertion()).status_code == 401
    customers.unblock(user=ann.user, actor=admin)
    assert (status(waiting), is_let_in(ann), is_let_in(shop.customer())) == ("cancelled", False, True)
    with pytest.raises(InvalidInput, match="member of staff"):
        customers.block(user=admin, actor=admin)


def test_deleting_an_embed_leaves_nothing_that_could_be_sent(shop, chat, django_capture_on_commit_callbacks):
    ann, visitor = shop.customer(), shop.visitor()
    chat.script(QUESTION)
    write(visitor, chat)
    approved = shop.desk.decide(shop.desk.set_status(user=ann.user, channel="chat"))
    theirs, ours = shop.desk.refund(user=ann.user, channel="chat"), shop.desk.refund(100)
    with django_capture_on_commit_callbacks(execute=True), audit.atomic():
        all_sections()["embeds"].delete(shop.embed, Author(None, from_web=False))
    assert [status(each) for each in (approved, theirs, ours)] == ["cancelled", "cancelled", "awaiting_review"]
    assert Run.objects.get().status == "cancelled" and not is_let_in(ann)
    call_command("erase", visitor.user.username, "--yes")
    assert not Conversation.objects.filter(owner=visitor.user).exists()


def test_a_restore_leaves_nothing_of_a_customers_to_resume(shop, chat):
    ann = shop.customer()
    chat.script(QUESTION)
    write(ann, chat)
    assert (run_recovery.hold_after_restore(), recovery.hold_after_restore(keep_tokens=False)) == (0, 0)
    assert (Run.objects.get().status, is_let_in(ann), is_let_in(shop.customer())) == ("cancelled", False, True)


def test_sessions_outlast_a_rotation_of_the_encryption_key(shop, settings, monkeypatch):
    ann, new = shop.customer(), keys.home.new_encryption_key()
    monkeypatch.setenv("AGENTDESK_ENCRYPTION_KEYS", new)
    settings.ENCRYPTION_KEYS = [new, *settings.ENCRYPTION_KEYS]
    keys.rotate()
    settings.ENCRYPTION_KEYS = [new]
    assert is_let_in(ann) and is_let_in(shop.customer())


def test_the_doctor_names_an_embeds_unset_variables(shop, monkeypatch):
    shop.configure(secret={"env": "SHOP_SECRET"}, origins=[{"env": "SHOP_ORIGIN"}])
    secret, origin = dict(doctor.examine())["Embeds"]
    assert "SHOP_SECRET" in secret.problem and "SHOP_ORIGIN" in origin.problem
    monkeypatch.setenv("SHOP_SECRET", "x" * 32)
    monkeypatch.setenv("SHOP_ORIGIN", "https://shop.example")
    assert dict(doctor.examine())["Embeds"] == []


def test_a_customer_is_not_asked_to_connect_an_account(shop, tmp_path):
    shop.desk.connect(base_url=shop.desk.target.url, auth={"personal_token": {}})
    refused = shop.desk.refund(user=(ann := shop.customer().user), channel="chat")
    assert refused.status == "denied" and "cannot connect" in shop.desk.said(refused, shop.desk.reviewer)
    assert list(map(plain, shop.desk.view(refused, ann).reasons)) == ["We cannot do this here."]
    (tmp_path / "workspace.yaml").write_text("embeds: [{name: site, title: Shop}]")
    assert any("personal account" in each for each in apply_file(tmp_path / "workspace.yaml").warnings)

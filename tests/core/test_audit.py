from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import IntegrityError, connection, transaction
from django.test.utils import CaptureQueriesContext

from agentdesk.core import audit
from agentdesk.core.audit.sealing import seal
from agentdesk.core.models import AuditEvent


def command(*arguments):
    call_command("audit", *arguments, stdout=(out := StringIO()))
    return out.getvalue().strip()


def as_database_owner(sql):
    with connection.cursor() as cursor:
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE; SET session_replication_role = replica")
        cursor.execute(f"{sql}; RESET session_replication_role")


@pytest.fixture
def ids(requester):
    for number in range(4):
        audit.record("test.happened", actor=requester, payload={"n": number, "odd": ["\0", 1e30, float("nan")]})
    seal()
    return list(AuditEvent.objects.order_by("pk").values_list("pk", flat=True))


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE core_auditevent SET kind = 'x'",
        "DELETE FROM core_auditevent",
        "DELETE FROM core_auditseal",
        "UPDATE core_auditseal SET link = ''",
        "TRUNCATE core_auditseal",
        "UPDATE core_auditpayload SET text = '{}'",
    ],
)
def test_the_database_refuses_changes(ids, sql):
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(sql)


def test_an_intact_record_verifies_and_counts_what_is_unsealed(ids):
    audit.record("test.later", actor=None)
    assert command("verify") == "The audit record is intact: 4 events sealed, 1 not yet sealed."


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("UPDATE core_auditevent SET actor_id = 99 WHERE id = {1}", "Event {1} (test.happened) was edited"),
        ("UPDATE core_auditevent SET at = at + '1 microsecond' WHERE id = {1}", "Event {1} (test.happened) was edited"),
        (
            "UPDATE core_auditpayload SET text = 'not even JSON' WHERE event_id = {1}",
            "payload of event {1} (test.happened) was edited",
        ),
        ("DELETE FROM core_auditpayload WHERE event_id = {1}", "payload of event {1} was removed"),
        ("DELETE FROM core_auditevent WHERE id = {1}", "Event {1} was removed"),
        (
            "DELETE FROM core_auditevent WHERE id = {1}; DELETE FROM core_auditseal WHERE event_id = {1}",
            "between positions 1 and 3",
        ),
        (
            "UPDATE core_auditseal SET position = -position WHERE position IN (2, 3);"
            "UPDATE core_auditseal SET position = 5 + position WHERE position < 0",
            "Event {2} (test.happened) was edited or reordered",
        ),
        (
            "DELETE FROM core_auditseal WHERE event_id = {3}",
            "Event {3} (test.happened) was inserted, or its seal was removed",
        ),
    ],
)
def test_tampering_is_named(ids, sql, said):
    as_database_owner(sql.format(*ids))
    with pytest.raises(CommandError) as raised:
        command("verify")
    assert said.format(*ids) in str(raised.value)


def test_a_cut_tail_shows_against_an_exported_head(ids):
    head = command("head")
    audit.record("test.later", actor=None)
    seal()
    assert "intact" in command("verify", "--head", head)
    as_database_owner(
        ";".join(
            f"DELETE FROM {table} >= {ids[3]}"
            for table in (
                "core_auditseal WHERE event_id",
                "core_auditpayload WHERE event_id",
                "core_auditevent WHERE id",
            )
        )
    )
    with pytest.raises(CommandError, match="tail was cut"):
        command("verify", "--head", head)


def test_the_chain_cannot_be_rebuilt_without_the_key(ids, settings):
    settings.AUDIT_KEY = "a guess"
    with pytest.raises(CommandError, match="audit key"):
        command("verify")


def test_erasure_leaves_the_chain_intact(ids):
    assert audit.erase(AuditEvent.objects.filter(pk=ids[1]), actor=None, reason="asked for") == 1
    assert audit.erase(AuditEvent.objects.all(), actor=None, reason="retention") == 3
    seal()
    assert "intact: 6 events" in command("verify")


def test_an_event_is_rolled_back_with_its_change(db):
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        audit.record("test.happened", actor=None)
        raise ZeroDivisionError
    assert not AuditEvent.objects.exists()


def test_a_transactions_events_are_one_insert_in_their_order(db):
    with CaptureQueriesContext(connection) as statements, audit.atomic():
        for kind in "abc":
            audit.record(kind, actor=None, payload={"text": "'; \\ 名前 %s"}, refs=[f"x:{kind}"])
    assert sum("core_auditevent" in each["sql"] for each in statements) == 1
    assert list(AuditEvent.objects.order_by("pk").values_list("kind", "refs")) == [(k, [f"x:{k}"]) for k in "abc"]
    assert AuditEvent.objects.first().payload.data["text"] == "'; \\ 名前 %s"


@pytest.mark.parametrize("savepoint", [audit.atomic, transaction.atomic])
def test_events_of_a_part_that_is_rolled_back_are_not_recorded(db, savepoint):
    with audit.atomic():
        audit.record("before", actor=None)
        with pytest.raises(KeyError), savepoint():
            audit.record("undone", actor=None)
            raise KeyError
        with savepoint():
            audit.record("kept", actor=None)
    assert sorted(AuditEvent.objects.values_list("kind", flat=True)) == ["before", "kept"]

import pytest
from django.db import IntegrityError, OperationalError, connection, transaction
from django.db.models import F
from django.db.models.functions import Now
from django.db.transaction import TransactionManagementError
from django.forms import model_to_dict
from django.utils import timezone

from agentdesk.core.models import OutboxMessage, User
from agentdesk.core.prepared import among, insert, prepared, update
from agentdesk.core.sql import rows_of
from approvals.models import Action

MANY = ["groups", "user_permissions"]
ODD = ["o'brien", "100%", "%s", "$1", "'; DROP TABLE core_user; --", "back\\slash", "{a,b}", "NULL", "名前"]


@prepared
def named(name):
    return User.objects.filter(username=name)


def with_relations(action_id):
    return Action.objects.filter(pk=action_id).select_related("requester", "tool__connector", "editor")


def test_it_gives_the_models_that_the_queryset_gives(desk, django_assert_num_queries):
    action_id = desk.refund().pk
    expected = with_relations(action_id).get()
    with django_assert_num_queries(1):
        found = prepared(with_relations)(action_id).first()
        for pick in (lambda row: row, lambda row: row.requester, lambda row: row.tool, lambda row: row.tool.connector):
            assert model_to_dict(pick(found), exclude=MANY) == model_to_dict(pick(expected), exclude=MANY)
        assert found.editor is None
    assert found.created_at == expected.created_at


@pytest.mark.parametrize("name", ODD)
def test_text_stays_text_as_an_argument_and_as_a_constant(db, name):
    user, other = insert(User(username=name)), insert(User(username="other"))
    update(user, first_name=name, attributes={name: [name]})
    assert (named(name).first().first_name, named(name).first().attributes) == (name, {name: [name]})
    assert prepared(lambda besides: User.objects.filter(username=name).exclude(pk=besides))(other).all() == [user]
    assert prepared(lambda names: User.objects.filter(among("username", names)))([name]).all() == [user]


def test_only_the_statement_is_kept_and_never_a_result(db):
    assert not named("late").exists()
    user = insert(User(username="late"))
    assert [named("late").all() for _ in range(8)] == [[user]] * 8
    User.objects.update(username="renamed")
    assert named("late").first() is None
    assert rows_of("SELECT count(*) FROM pg_prepared_statements WHERE statement LIKE %s", '%"username" = ($1)%')[0][0]


def test_a_write_can_mix_values_and_expressions(db):
    message, other = (insert(OutboxMessage(channel="email", payload={}, due_at=Now())) for _ in range(2))
    for error in ("first", "second"):
        update(message, attempts=F("attempts") + 1, last_error=error, due_at=None)
    stored = OutboxMessage.objects.order_by("pk").values_list("pk", "attempts", "last_error", "due_at")
    assert stored[0] == (message.pk, 2, "second", None)
    assert stored[1][:3] == (other.pk, 0, "")
    assert stored[1][3] is not None


def test_a_time_cannot_be_frozen_into_a_statement(db):
    with pytest.raises(TypeError, match="for ever"):
        prepared(lambda: User.objects.filter(date_joined__lt=timezone.now()))().all()


def test_failures_are_djangos_and_a_broken_transaction_is_refused(db):
    insert(User(username="taken"))
    with transaction.atomic():
        with pytest.raises(IntegrityError), transaction.atomic(savepoint=False):
            insert(User(username="taken"))
        with pytest.raises(TransactionManagementError):
            named("taken").all()
    assert named("taken").exists()


def test_it_shares_djangos_transaction_and_outlasts_a_rollback(transactional_db):
    for _ in range(3):
        with pytest.raises(KeyError), transaction.atomic():
            insert(User(username="undone"))
            assert named("undone").exists()
            raise KeyError
        assert not named("undone").exists()


def test_a_lost_connection_is_an_operational_error_and_a_new_one_prepares_again(transactional_db):
    user = insert(User(username="kept"))
    assert [named("kept").first() for _ in range(3)] == [user] * 3
    with pytest.raises(OperationalError):
        rows_of("SELECT pg_terminate_backend(pg_backend_pid())")
    with pytest.raises(OperationalError):
        named("kept").first()
    connection.close()
    assert named("kept").first() == user


@pytest.mark.parametrize("change", ["ALTER TABLE notes ALTER text TYPE varchar(20)", "DEALLOCATE ALL"])
def test_it_recovers_when_what_it_prepared_no_longer_holds(transactional_db, change):
    with connection.cursor() as cursor:
        cursor.execute("CREATE TEMPORARY TABLE notes AS SELECT 'kept'::varchar(10) AS text")
        try:
            assert [rows_of("SELECT text FROM notes") for _ in range(3)] == [[("kept",)]] * 3
            cursor.execute(change)
            assert rows_of("SELECT text FROM notes") == [("kept",)]
        finally:
            cursor.execute("DROP TABLE notes")

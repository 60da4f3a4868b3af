import pytest
from django.db import IntegrityError, OperationalError, connection, transaction
from django.db.models import F
from django.db.models.functions import Now
from django.db.transaction import TransactionManagementError
from django.forms import model_to_dict

from agentdesk.core.models import OutboxMessage, User
from agentdesk.core.rows import insert, query, select, update
from approvals.models import Action

MANY = ["groups", "user_permissions"]
ODD = ["o'brien", "100%", "%s", "$1", "'; DROP TABLE core_user; --", "back\\slash", "{a,b}", "NULL", "名前"]


def named(name):
    return next(iter(select(User, "username = %s", [name])), None)


def test_it_gives_the_models_that_the_queryset_gives(desk, django_assert_num_queries):
    action = desk.run(desk.refund())
    for expected in (action, action.requester, action.tool, action.attempts.get()):
        with django_assert_num_queries(1):
            [found] = select(type(expected), "id = %s", [expected.pk])
        assert model_to_dict(found, exclude=MANY) == model_to_dict(expected, exclude=MANY)
    assert select(Action, "true")[0].created_at == action.created_at


@pytest.mark.parametrize("name", ODD)
def test_text_stays_text(db, name):
    user, _ = insert(User(username=name)), insert(User(username="other"))
    update(user, first_name=name, attributes={name: [name]})
    assert (named(name).first_name, named(name).attributes) == (name, {name: [name]})
    assert select(User, "username = ANY(%s::text[])", [[name]]) == [user]


def test_only_the_statement_is_kept_and_never_a_result(db):
    assert not named("late")
    user = insert(User(username="late"))
    assert [named("late") for _ in range(8)] == [user] * 8
    User.objects.update(username="renamed")
    assert named("late") is None
    assert query("SELECT count(*) FROM pg_prepared_statements WHERE statement LIKE %s", ["%username = $1%"])[0][0]


def test_a_write_can_mix_values_and_expressions(db):
    message, other = (insert(OutboxMessage(channel="email", payload={}, due_at=Now())) for _ in range(2))
    for error in ("first", "second"):
        update(message, attempts=F("attempts") + 1, last_error=error, due_at=None)
    stored = OutboxMessage.objects.order_by("pk").values_list("pk", "attempts", "last_error", "due_at")
    assert stored[0] == (message.pk, 2, "second", None)
    assert stored[1][:3] == (other.pk, 0, "")
    assert stored[1][3] is not None


def test_failures_are_djangos_and_a_broken_transaction_is_refused(db):
    insert(User(username="taken"))
    with transaction.atomic():
        with pytest.raises(IntegrityError), transaction.atomic(savepoint=False):
            insert(User(username="taken"))
        with pytest.raises(TransactionManagementError):
            named("taken")
    assert named("taken")


def test_it_shares_djangos_transaction_and_outlasts_a_rollback(transactional_db):
    for _ in range(3):
        with pytest.raises(KeyError), transaction.atomic():
            insert(User(username="undone"))
            assert named("undone")
            raise KeyError
        assert not named("undone")


def test_a_lost_connection_is_an_operational_error_and_a_new_one_prepares_again(transactional_db):
    user = insert(User(username="kept"))
    assert [named("kept") for _ in range(3)] == [user] * 3
    with pytest.raises(OperationalError):
        query("SELECT pg_terminate_backend(pg_backend_pid())")
    with pytest.raises(OperationalError):
        named("kept")
    connection.close()
    assert named("kept") == user


def test_the_orms_own_statements_are_not_prepared(db):
    for _ in range(3):
        assert named("nobody") is None and not User.objects.filter(first_name="somebody").exists()
    assert not query("SELECT 1 FROM pg_prepared_statements WHERE statement LIKE %s", ["%somebody%"])

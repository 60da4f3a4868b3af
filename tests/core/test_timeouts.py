"""What PostgreSQL does about a process of ours that freezes."""

from contextlib import closing

import pytest
from django.db import OperationalError, connection, connections, transaction

from agentdesk.core import timeouts
from agentdesk.core.locks import ProcessLocks, lock, lock_id

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _new_connection():
    connection.close()
    yield
    connection.close()


def limits(session=connection):
    with session.cursor() as cursor:
        cursor.execute("SELECT current_setting('idle_in_transaction_session_timeout'), current_setting('lock_timeout')")
        return cursor.fetchone()


def test_a_process_frozen_in_a_transaction_loses_its_locks_and_later_sees_a_lost_connection(settings):
    with closing(connections.create_connection("default")) as other, other.cursor() as waiting:
        settings.IDLE_TRANSACTION_SECONDS = 1
        with pytest.raises(OperationalError), transaction.atomic():
            lock(["contested"])
            waiting.execute("SELECT pg_advisory_xact_lock(%s)", [lock_id("contested")])
            lock(["another"])
    assert limits() == ("1s", "1min")


def test_a_limit_in_the_database_url_stands(settings, monkeypatch):
    settings.IDLE_TRANSACTION_SECONDS = 15
    monkeypatch.setitem(connection.settings_dict["OPTIONS"], "options", "-c lock_timeout=7s")
    assert limits() == ("15s", "7s")
    with timeouts.lifted():
        assert limits() == ("0", "0")
    assert limits() == ("15s", "7s")


def test_long_work_is_given_time_and_only_while_it_lasts(settings):
    settings.IDLE_TRANSACTION_SECONDS = 15
    with transaction.atomic():
        timeouts.allow_long_transaction()
        assert limits() == ("10min", "10min")
    assert limits() == ("15s", "1min")
    connection.prepare_database()
    assert limits() == ("0", "0")


def test_a_process_lock_outlasts_the_connection_of_the_request_that_took_it():
    ours, theirs = ProcessLocks(), ProcessLocks()
    with ours.trying("key") as first:
        connection.close()
        with ours.trying("key") as here, theirs.trying("key") as there, theirs.trying("other") as unrelated:
            assert (first, here, there, unrelated) == (True, False, False, True)
    with theirs.trying("key") as afterwards:
        assert afterwards

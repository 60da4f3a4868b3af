"""Rows that are slow to make, and that the tests of one module share."""

from contextlib import contextmanager

from django.db import connection, transaction

from tests.support.replay import replayed, watching


@contextmanager
def lasting_rows(django_db_blocker, key, make):
    """`replayed`, in a transaction that is rolled back afterwards. Each test's own transaction nests inside it."""
    shared = transaction.atomic()
    shared._from_testcase = True
    with django_db_blocker.unblock():
        shared.__enter__()
    try:
        with django_db_blocker.unblock(), watching():
            made = replayed(key, make)
        connection.run_on_commit.clear()
        yield made
    finally:
        with django_db_blocker.unblock():
            transaction.set_rollback(True)
            shared.__exit__(None, None, None)

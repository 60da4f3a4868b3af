"""Set-up that many tests share runs once. Later tests get the rows that it made, in one statement.

A recording is replayed only onto the state that it was made on: an empty database, and then the same recordings and
changes of settings in the same order. Once a test has written anything else, set-up simply runs.
"""

import copy
import os
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

from django.core.signals import setting_changed
from django.db import connection
from psycopg import sql

_recordings = {}


@dataclass(frozen=True)
class _Recording:
    statement: str
    commit_hooks: list
    result: object


class _Test:
    history = None
    """What has been done to the empty database, or None if that is not known."""


def replayed(key, make):
    """`make()`, or a copy of what it returned before. It may change only the database, and only as `key` implies."""
    if _Test.history is None:
        return make()
    history = (*_Test.history, key)
    _Test.history = None
    if recording := _recordings.get(history):
        with connection.cursor() as cursor:
            cursor.execute(recording.statement)
        for _, hook, is_robust in recording.commit_hooks:
            connection.on_commit(hook, robust=is_robust)
    else:
        before, hooks = _rows(), len(connection.run_on_commit)
        result = make()
        recording = _Recording(_change(before, _rows()), connection.run_on_commit[hooks:], result)
        _recordings[history] = recording
    _Test.history = history
    return copy.deepcopy(recording.result)


def replayed_in_fixtures(key, make):
    """For helpers that tests also call by themselves. Those calls seldom repeat, so recording them would not pay."""
    return replayed(repr(key), make) if os.environ.get("PYTEST_CURRENT_TEST", "").endswith("(setup)") else make()


@contextmanager
def aside():
    """For writes that no later set-up reads or changes, so that it can still be replayed."""
    history = _Test.history
    yield
    _Test.history = history


@contextmanager
def watching():
    """Around one test. Only one in a single transaction, which is rolled back, is known to start from nothing."""

    def note_statement(execute, statement, *more):
        if not str(statement).startswith("SELECT"):
            _Test.history = None
        return execute(statement, *more)

    def note_setting(setting, value, **_):
        if _Test.history is not None:
            _Test.history += ((setting, repr(value)),)

    _Test.history = () if len(connection.atomic_blocks) == 1 else None
    setting_changed.connect(note_setting)
    try:
        with connection.execute_wrapper(note_statement):
            yield
    finally:
        setting_changed.disconnect(note_setting)
        _Test.history = None


@cache
def _every_row():
    tables = connection.introspection.table_names()
    return " UNION ALL ".join(f"""SELECT '{table}', t::text FROM "{table}" t""" for table in tables)


def _rows():
    with connection.cursor() as cursor:
        cursor.execute(_every_row())
        return cursor.fetchall()


def _change(before, after):
    """Triggers are off, since what they did is among the rows. Generations must never come back, so they are new."""
    return ";".join(
        [
            "SET LOCAL session_replication_role = replica",
            *(f'DELETE FROM "{table}" t WHERE t::text = ANY({rows})' for table, rows in _only_in(before, after)),
            *(
                f'INSERT INTO "{table}" SELECT * FROM unnest({rows}::"{table}"[])'
                for table, rows in _only_in(after, before)
            ),
            "SET LOCAL session_replication_role = DEFAULT",
            "SELECT core_new_generation(topic) FROM core_generation GROUP BY topic",
        ]
    )


def _only_in(these, others):
    tables, others = defaultdict(list), set(others)
    for table, row in these:
        if (table, row) not in others:
            tables[table].append(row)
    return [(table, sql.quote(rows, connection.connection)) for table, rows in tables.items()]

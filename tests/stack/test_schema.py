import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from agentdesk.stack import schema


def test_a_migration_that_was_not_recorded_is_not_applied(db, monkeypatch):
    def interrupt(*_):
        raise InterruptedError

    call_command("migrate", "sessions", "zero", verbosity=0)
    monkeypatch.setattr(MigrationExecutor, "record_migration", interrupt)
    with pytest.raises(InterruptedError):
        schema.migrate(print)
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_unlock_all()")
    assert "django_session" not in connection.introspection.table_names()

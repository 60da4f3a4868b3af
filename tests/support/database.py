"""The test database: made from a dump while the migrations have not changed, and emptied quickly."""

import hashlib
import os
from importlib import metadata
from pathlib import Path

import psycopg
import pytest
from django.apps import apps
from django.conf import settings
from django.core.management.commands import flush
from django.db import connection
from django.db.backends.postgresql.operations import DatabaseOperations
from django.test.utils import setup_databases, teardown_databases
from psycopg.conninfo import make_conninfo

from agentdesk.stack.backup import clients
from agentdesk.stack.embedded.programs import cache_folder
from tests.support.services import EMBEDDED_DATABASE

_KEPT_DUMPS = 10
_FILLED_BY_MIGRATE = ("auth_permission", "django_content_type")


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment, django_db_modify_db_settings, django_db_blocker):
    """Takes the place of pytest-django's. The embedded server is thrown away whole, so nothing is dropped there."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(DatabaseOperations, "sql_flush", _flush_past_the_audit_triggers)
        patch.setattr(flush, "emit_post_migrate_signal", lambda *_: None)
        patch.setattr(DatabaseOperations, "last_executed_query", _as_sent_or_as_written)
        is_embedded = EMBEDDED_DATABASE in os.environ
        with django_db_blocker.unblock():
            made = _restore_or_migrate() if is_embedded else _migrate()
        yield
        with django_db_blocker.unblock():
            connection.close() if is_embedded else teardown_databases(made, verbosity=0)


def _flush_past_the_audit_triggers(self, style, tables, **options):
    deletes = [f"DELETE FROM {self.quote_name(table)};" for table in tables if table not in _FILLED_BY_MIGRATE]
    return [
        "SET LOCAL session_replication_role = replica;" + "".join(deletes),
        "SELECT core_new_generation('workspace')",
    ]


def _as_sent_or_as_written(self, cursor, statement, values, as_sent=DatabaseOperations.last_executed_query):
    """Django logs None for a prepared statement, which would hide it from the tests that count statements."""
    return as_sent(self, cursor, statement, values) or statement


def _migrate():
    return setup_databases(verbosity=0, interactive=False, serialized_aliases=())


def _restore_or_migrate():
    folder = cache_folder(settings.HOME) / "test-databases"
    dump = folder / f"{_fingerprint()}.dump"
    name = connection.settings_dict["TEST"]["NAME"] or f"test_{connection.settings_dict['NAME']}"
    where = {"database_url": make_conninfo(settings.DATABASE_URL, dbname=name), "home": settings.HOME, "report": print}
    if dump.exists():
        dump.touch()
        with psycopg.connect(settings.DATABASE_URL, autocommit=True) as server:
            server.execute(f'CREATE DATABASE "{name}"')
        clients.run("pg_restore", "--single-transaction", dump, **where)
        connection.close()
        connection.settings_dict["NAME"] = name
        return
    _migrate()
    folder.mkdir(parents=True, exist_ok=True)
    draft = dump.with_suffix(f".{os.getpid()}")
    clients.run("pg_dump", "--format=custom", "--file", draft, **where)
    draft.rename(dump)
    for old in sorted(folder.glob("*.dump"), key=os.path.getmtime)[:-_KEPT_DUMPS]:
        old.unlink(missing_ok=True)


def _fingerprint():
    """Of all that `migrate` acts on: the migrations, and the models, from which it makes the permissions."""
    files = [path for app in apps.get_app_configs() for path in sorted(Path(app.path).glob("migrations/*.py"))]
    models = [(each._meta.label, each._meta.default_permissions, each._meta.permissions) for each in apps.get_models()]
    versions = [metadata.version(package) for package in ("django", "pgvector")]
    return hashlib.sha256(repr([[path.read_bytes() for path in files], models, versions]).encode()).hexdigest()

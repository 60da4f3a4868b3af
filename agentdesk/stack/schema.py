"""Bringing the database up to date, quickly when it already is."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from django.apps import apps
from django.contrib.auth.management import create_permissions
from django.contrib.postgres.operations import CreateExtension
from django.core.management import call_command
from django.core.management.commands.migrate import Command as MigrateCommand
from django.db import connection, transaction
from django.db.migrations import RunSQL
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.state import ProjectState

from agentdesk.core import timeouts
from agentdesk.core.locks import lock_id
from approvals.policy.recounting import recount_after_upgrade

_CHANGES_THE_SCHEMA = re.compile(r"CREATE |DROP |core_watch\(")


class _Migrate(MigrateCommand):
    """Commits each migration with the record of it. Django may commit them apart, and a kill between is for good."""

    def __init__(self, current: ExitStack) -> None:
        super().__init__()
        self.current = current

    def migration_progress_callback(self, action: str, migration: Any = None, fake: bool = False) -> None:
        if action == "apply_start":
            self.current.enter_context(transaction.atomic())
        elif action == "apply_success":
            self.current.close()


def pending_migrations() -> int:
    executor = MigrationExecutor(connection)
    return len(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def migrate(report: Callable[[str], None]) -> None:
    with timeouts.lifted(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [lock_id("migrate")])  # Other homes may share this database.
        if pending_migrations():
            report("Preparing the database.")
            with ExitStack() as current:
                call_command(_Migrate(current), interactive=False, verbosity=0)
        else:
            # An interrupted `migrate` may have applied every migration, and not reached these last steps.
            _create_permissions()
            recount_after_upgrade()
        cursor.execute("SELECT pg_advisory_unlock(%s)", [lock_id("migrate")])


def create() -> None:
    """For an empty scratch database: the tables straight from the models, in a fraction of the time of `migrate`."""
    executor, state = MigrationExecutor(connection), ProjectState()
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    steps = [(migration.app_label, step) for migration, _ in plan for step in migration.operations]
    with connection.schema_editor() as editor:
        for app, step in steps:
            if isinstance(step, CreateExtension):
                step.database_forwards(app, editor, state, state)
        for model in apps.get_models():
            editor.create_model(model)
        for app, step in steps:
            if isinstance(step, RunSQL) and _CHANGES_THE_SCHEMA.search(str(step.sql)):
                step.database_forwards(app, editor, state, state)
    _create_permissions()


def _create_permissions() -> None:
    for config in apps.get_app_configs():
        create_permissions(config, verbosity=0)

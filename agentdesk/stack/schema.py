"""Bringing the database up to date, quickly when it already is."""

from collections.abc import Callable

from django.apps import apps
from django.contrib.auth.management import create_permissions
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from agentdesk.core import timeouts
from agentdesk.core.locks import lock_id
from approvals.policy.recounting import recount_after_upgrade


def pending_migrations() -> int:
    executor = MigrationExecutor(connection)
    return len(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def migrate(report: Callable[[str], None]) -> None:
    with timeouts.lifted(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [lock_id("migrate")])  # Other homes may share this database.
        if pending_migrations():
            report("Preparing the database.")
            call_command("migrate", interactive=False, verbosity=0)
        else:
            # An interrupted `migrate` may have applied every migration, and not reached these last steps.
            for config in apps.get_app_configs():
                create_permissions(config, verbosity=0)
            recount_after_upgrade()
        cursor.execute("SELECT pg_advisory_unlock(%s)", [lock_id("migrate")])

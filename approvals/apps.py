from typing import Any

from django.apps import AppConfig
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models.signals import post_migrate


class ApprovalsConfig(AppConfig):
    name = "approvals"

    def ready(self) -> None:
        from approvals.gate.evidence import add_open_citations
        from retrieval.citations import open_citations_wanted

        open_citations_wanted.connect(add_open_citations)
        post_migrate.connect(_recount_limits, sender=self)


def _recount_limits(**sent: Any) -> None:
    """Counting uses today's models, so it cannot be a migration, and waits until none is left. A flush has no plan."""
    from approvals.policy.recounting import recount_after_upgrade

    if "plan" in sent:
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            recount_after_upgrade()

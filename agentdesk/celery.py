"""The Celery app. Jobs are declared with `agentdesk.core.work.job` in each package's `tasks` module."""

from celery import Celery
from django.apps import apps

# Celery's Django fix-up would close the database connection around every job; our task class keeps it.
app = Celery("agentdesk", task_cls="agentdesk.stack.processes.task:Task", fixups=[])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(lambda: [config.name for config in apps.get_app_configs()])
app.set_default()

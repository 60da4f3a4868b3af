"""The Celery app. Jobs are declared with `agentdesk.core.work.job` in each package's `tasks` module."""

import os
from typing import Any

from celery import Celery, signals

from agentdesk.core import work

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agentdesk.settings")

app = Celery("agentdesk")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()


@signals.beat_init.connect
def _schedule(sender: Any, **_: object) -> None:
    sender.scheduler.update_from_dict(work.beat_schedule())

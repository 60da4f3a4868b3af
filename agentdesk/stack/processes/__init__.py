"""The application's kinds of process: web server, worker, beat, and the listener to Slack."""

import multiprocessing

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from agentdesk import home


def begin(name: str) -> None:
    """Start as a process of one's own, outside `up`."""
    if not settings.REDIS_URL:
        raise ImproperlyConfigured("Set REDIS_URL, or use `agentdesk up`, which brings its own Redis.")
    home.require_whole(settings.HOME)
    multiprocessing.current_process().name = name

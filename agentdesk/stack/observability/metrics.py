"""Prometheus metrics. One scrape of a web process gives its own, every worker's, and what the database holds."""

import json
import multiprocessing
import os
import socket
from collections.abc import Iterable, Iterator
from contextlib import suppress

from django.db.models import Count
from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from redis import RedisError

from agentdesk.chat.models import Run
from agentdesk.core.models import OutboxMessage, UnsealedEvent
from agentdesk.core.work import Queue, broker
from agentdesk.stack import health
from approvals.models import Action

SHARE_SECONDS = 5
_BUCKETS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 120)
_SHARED = "agentdesk.metrics."

REQUESTS = Histogram(
    "agentdesk_request_seconds",
    "Time to answer a request.",
    ["method", "route", "status"],
    registry=None,
    buckets=_BUCKETS,
)
JOBS = Histogram("agentdesk_job_seconds", "Time to run a job.", ["name", "outcome"], registry=None, buckets=_BUCKETS)


def share_job_times() -> None:
    """A worker has no port to scrape, so it leaves its figures in Redis."""
    with suppress(RedisError):
        broker().set(_SHARED + _process(), json.dumps(_samples(JOBS)), ex=SHARE_SECONDS * 3)


def render() -> bytes:
    registry = CollectorRegistry()
    registry.register(_Everything())
    return generate_latest(registry)


class _Everything:
    def collect(self) -> Iterator[Metric]:
        parts = health.parts()
        yield _gauge("agentdesk_up", "Whether a part answers.", "part", parts.items())
        yield _histogram(REQUESTS, _samples(REQUESTS))
        if parts["broker"]:
            redis = broker()
            shared = [redis.get(key) for key in redis.scan_iter(f"{_SHARED}*", count=1000)]
            yield _histogram(JOBS, [sample for text in shared if text for sample in json.loads(text)])
            lengths = [(queue.value, redis.llen(queue.value)) for queue in Queue]
            yield _gauge("agentdesk_queue_messages", "Messages that no worker has taken yet.", "queue", lengths)
        if parts["database"]:
            for name, model in (("actions", Action), ("runs", Run)):
                counts = model.objects.order_by().values_list("status").annotate(Count("pk"))
                yield _gauge(f"agentdesk_{name}", f"How many {name} have each status.", "status", counts)
            yield GaugeMetricFamily(
                "agentdesk_unsealed_events", "Audit events not yet chained.", UnsealedEvent.objects.count()
            )
            undelivered = OutboxMessage.objects.exclude(due_at=None).count()
            yield GaugeMetricFamily("agentdesk_outbox_messages", "Notifications not yet delivered.", undelivered)


_Sample = tuple[str, dict[str, str], float]


def _process() -> str:
    return f"{multiprocessing.current_process().name}.{os.getpid()}@{socket.gethostname()}"


def _samples(histogram: Histogram) -> list[_Sample]:
    process = _process()
    return [
        (sample.name, {**sample.labels, "process": process}, sample.value)
        for family in histogram.collect()
        for sample in family.samples
        if not sample.name.endswith("_created")
    ]


def _histogram(histogram: Histogram, samples: Iterable[_Sample]) -> Metric:
    [family] = histogram.describe()
    for sample in samples:
        family.add_sample(*sample)
    return family


def _gauge(name: str, meaning: str, label: str, values: Iterable[tuple[str, float]]) -> Metric:
    family = GaugeMetricFamily(name, meaning, labels=[label])
    for key, value in values:
        family.add_metric([key], value)
    return family

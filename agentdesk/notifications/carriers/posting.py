"""What Slack and webhooks share: finding the endpoint, and one POST to it."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from django.db import transaction

from agentdesk.core import audit
from agentdesk.core.encryption import decrypt
from agentdesk.core.outbox import Undelivered
from agentdesk.notifications.models import Endpoint
from connectors.outbound import fetch
from connectors.outcomes import CallFailed


def endpoint_of(payload: Mapping[str, Any]) -> Endpoint | None:
    endpoints = Endpoint.objects.filter(enabled=True).exclude(owner__is_active=False)
    return endpoints.select_related("owner").filter(pk=payload["endpoint"]).first()


def post(endpoint: Endpoint, body: str, headers: Mapping[str, str]) -> None:
    url, headers = decrypt(endpoint.url), {"Content-Type": "application/json", **headers}
    try:
        response = fetch("POST", url, trusted=False, headers=headers, content=body.encode())
    except CallFailed as failure:
        raise Undelivered(str(failure).replace(url, endpoint.host), may_retry=True) from None
    if response.status == HTTPStatus.GONE:
        with transaction.atomic():
            Endpoint.objects.filter(pk=endpoint.pk).update(enabled=False)
            audit.record("endpoint.gone", actor=None, payload={"name": endpoint.name}, refs=[audit.ref(endpoint)])
        raise Undelivered(f"{endpoint.host} answered 410, so the endpoint was switched off.", may_retry=False)
    if not 200 <= response.status < 300:
        problem = f"{endpoint.host} answered {response.status}."
        raise Undelivered(problem, may_retry=True, retry_after=response.retry_after)

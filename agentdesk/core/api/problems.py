"""Errors as RFC 9457 problem documents."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import RequestDataTooBig
from django.db import OperationalError
from django.http import Http404, HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions
from rest_framework.response import Response

from agentdesk.core.errors import InvalidInput, Refusal
from agentdesk.core.plain import plain
from agentdesk.core.sentences import say

logger = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"


def document(status: int, detail: str, errors: Mapping[str, str] | None = None) -> dict[str, Any]:
    problem = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    return {**problem, "errors": errors} if errors else problem


def handle(error: Exception, context: Mapping[str, Any]) -> Response:
    problem, caller = _describe(error), getattr(context.get("request"), "user", None)
    if isinstance(error, Refusal) and getattr(caller, "is_customer", False):
        fields = {name: plain(text) for name, text in problem.get("errors", {}).items()}
        problem = document(error.status, plain(error) or say("request.refused.closed"), fields)
    return Response(problem, status=problem["status"], headers=_headers(error), content_type=MEDIA_TYPE)


def reply_to(refusal: Refusal) -> JsonResponse:
    """For a request that is refused before it reaches a view."""
    return JsonResponse(_describe(refusal), status=refusal.status, headers=_headers(refusal), content_type=MEDIA_TYPE)


def _headers(error: Exception) -> dict[str, str]:
    headers = {}
    if challenge := getattr(error, "auth_header", None):
        headers["WWW-Authenticate"] = challenge
    if wait := getattr(error, "wait", None):
        headers["Retry-After"] = str(int(wait))
    return headers


@csrf_exempt
@login_not_required
def no_such_route(request: HttpRequest) -> JsonResponse:
    detail = "There is no such route. Routes end with a slash; /api/v1/schema/ lists them."
    return JsonResponse(document(404, detail), status=404, content_type=MEDIA_TYPE)


def _describe(error: Exception) -> dict[str, Any]:
    match error:
        case InvalidInput():
            return document(error.status, str(error), error.fields)
        case Refusal():
            return document(error.status, str(error))
        case exceptions.ValidationError():
            details = error.detail if isinstance(error.detail, dict) else {"body": error.detail}
            errors = {str(name): _sentence(detail) for name, detail in details.items()}
            return document(400, " ".join(f"{name}: {text}" for name, text in errors.items()), errors)
        case exceptions.APIException():
            return document(error.status_code, str(error.detail))
        case Http404():
            return document(404, "Not found.")
        case RequestDataTooBig():
            return document(413, "The body is larger than this server accepts.")
        case OperationalError():
            logger.error("The database is unavailable: %s", error)
            return document(503, "The database is unavailable. Try again, with the same Idempotency-Key.")
    logger.error("An API request failed", exc_info=error)
    return document(500, "The server failed. The cause is in its log.")


def _sentence(detail: Any) -> str:
    if isinstance(detail, dict):
        detail = list(detail.values())
    return " ".join(map(_sentence, detail)) if isinstance(detail, list) else str(detail)

"""/mcp: the door of the gateway."""

from importlib import import_module

from asgiref.sync import sync_to_async
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, JsonResponse
from django.views.decorators.csrf import csrf_exempt

from agentdesk.core import outside
from agentdesk.core.errors import Forbidden, Refusal
from agentdesk.gateway.callers import identify


@login_not_required
@csrf_exempt
async def endpoint(request: HttpRequest) -> HttpResponse:
    try:
        if request.headers.get("Origin", "") not in {"", *settings.CSRF_TRUSTED_ORIGINS}:
            raise Forbidden("A page from another site may not call the gateway.")
        caller = await sync_to_async(identify)(request.headers.get("Authorization", ""))
    except Refusal as refusal:
        body = {"jsonrpc": "2.0", "id": None, "error": {"code": -32600, "message": str(refusal)}}
        headers = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else {}
        return JsonResponse(body, status=refusal.status, headers=headers)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    # The SDK takes most of a second to import: not at start-up, and not on the event loop.
    server = await sync_to_async(import_module)("agentdesk.gateway.server")
    with outside.handling(marked=True):
        response: HttpResponse = await server.respond(request, caller)
    return response

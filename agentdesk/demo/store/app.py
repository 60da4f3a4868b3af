"""The store over HTTP."""

import json
from functools import partial
from http import HTTPStatus

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from agentdesk.demo.store import customers, invoices, openapi, orders, page, support
from agentdesk.demo.store.database import Database, Refused
from agentdesk.demo.store.operations import Operation
from agentdesk.demo.store.shop import Shop

OPERATIONS = [*orders.operation, *customers.operation, *support.operation, *invoices.operation]


def create_app(database: Database, shop: Shop | None = None) -> Starlette:
    routes = [Route(each.path, partial(_serve, database, each), methods=[each.method]) for each in OPERATIONS]
    routes += [Route("/healthz", _health), Route("/openapi.json", _description), *page.routes(database)]
    routes += shop.routes() if shop else []
    return Starlette(routes=routes, exception_handlers={Refused: _problem})


async def _serve(database: Database, operation: Operation, request: Request) -> Response:
    page.refuse_other_sites(request)
    try:
        given = dict(request.query_params) if operation.method == "GET" else json.loads(await request.body() or "{}")
    except ValueError:
        raise Refused(400, "The body is not JSON.") from None
    key, if_match = request.headers.get("Idempotency-Key", ""), request.headers.get("If-Match", "")
    body, version = operation.perform(database, request.path_params, given, key=key, if_match=if_match)
    return JSONResponse(body, operation.status, {"ETag": version} if version else None)


async def _health(request: Request) -> Response:
    return JSONResponse({"status": "ok"})


async def _description(request: Request) -> Response:
    return JSONResponse(openapi.describe(OPERATIONS, str(request.base_url).rstrip("/")))


async def _problem(request: Request, error: Exception) -> Response:
    assert isinstance(error, Refused)
    problem = {"title": HTTPStatus(error.status).phrase, "status": error.status, "detail": str(error)}
    return JSONResponse(problem, error.status, media_type="application/problem+json")

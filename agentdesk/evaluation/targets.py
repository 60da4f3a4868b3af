"""Stand-ins for the systems that a suite's tools call."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from agentdesk.core.values import digest


class Target(Protocol):
    """Made with a scratch folder as its one argument."""

    app: ASGIApp

    def initial(self) -> dict[str, Any]: ...

    def state(self) -> dict[str, Any]: ...

    def reset(self, state: dict[str, Any]) -> None: ...


@runtime_checkable
class Ledgered(Protocol):
    """A target that keeps its own record of writes."""

    def ledger(self) -> list[dict[str, Any]]:
        """Every write that it has applied, oldest first, as `request` and `body`. A reset leaves it alone."""


class Records:
    """JSON by path. GET reads it, PUT and PATCH change it, DELETE removes it, and POST adds to a list there."""

    def __init__(self, folder: Path) -> None:
        self._records: dict[str, Any] = {}
        self._ledger: list[dict[str, Any]] = []
        methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
        self.app: ASGIApp = Starlette(routes=[Route("/{path:path}", self._serve, methods=methods)])

    def initial(self) -> dict[str, Any]:
        return {}

    def state(self) -> dict[str, Any]:
        return copy.deepcopy(self._records)

    def reset(self, state: dict[str, Any]) -> None:
        self._records = copy.deepcopy(state)

    def ledger(self) -> list[dict[str, Any]]:
        return list(self._ledger)

    async def _serve(self, request: Request) -> Response:
        path = f"/{request.path_params['path']}"
        is_json = "json" in request.headers.get("Content-Type", "") and await request.body()
        sent = await request.json() if is_json else dict(await request.form())
        if path not in self._records and request.method not in ("POST", "PUT"):
            return JSONResponse({"detail": f"There is nothing at {path}."}, 404)
        if request.method != "GET":
            self._ledger.append({"request": f"{request.method} {path}", "body": sent})
        if request.method == "POST":
            earlier = self._records.get(path)
            self._records[path] = [*(earlier if isinstance(earlier, list) else []), sent]
            return JSONResponse(sent, 201)
        if request.method == "DELETE":
            return JSONResponse(self._records.pop(path))
        if request.method != "GET":
            self._records[path] = merged(self._records[path], sent) if request.method == "PATCH" else sent
        return JSONResponse(self._records[path], headers={"ETag": f'"{digest(self._records[path])}"'})


def merged(state: Any, patch: Any) -> Any:
    if not (isinstance(state, Mapping) and isinstance(patch, Mapping)):
        return patch
    return {**state, **{name: merged(state.get(name), value) for name, value in patch.items()}}

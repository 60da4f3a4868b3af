"""Open MCP sessions, usable from ordinary threads. A server's program stays running between calls, for a while."""

import math
import os
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import anyio
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from connectors.outbound.deadlines import Deadline

Result = TypeVar("Result")

IDLE_SECONDS = 60


class Session:
    def __init__(self, transport: Any, deadline: Deadline) -> None:
        with ExitStack() as cleanup:
            self._portal = cleanup.enter_context(start_blocking_portal())
            self._client = cleanup.enter_context(self._portal.wrap_async_context_manager(_opened(transport, deadline)))
            self._cleanup = cleanup.pop_all()

    def ask(self, question: Callable[[Client], Awaitable[Result]], deadline: Deadline) -> Result:
        async def within_time() -> Result:
            with anyio.fail_after(deadline.left()):
                return await question(self._client)

        return self._portal.call(within_time)

    def close(self) -> None:
        with suppress(Exception):  # A session that broke raises its old error again here.
            self._cleanup.close()


@asynccontextmanager
async def _opened(transport: Any, deadline: Deadline) -> AsyncIterator[Client]:
    with anyio.fail_after(deadline.left()) as handshake:
        async with Client(transport, cache=None, validate_tool_results=False) as client:
            handshake.deadline = math.inf
            yield client


@asynccontextmanager
async def _program(parameters: StdioServerParameters) -> AsyncIterator[Any]:
    # What it prints is dropped, because it may print the secrets that it was given.
    with Path(os.devnull).open("w") as nowhere:
        async with stdio_client(parameters, errlog=nowhere) as streams:
            yield streams


class Program:
    """One running copy of a stdio server, shared by the threads of this process."""

    def __init__(self, parameters: StdioServerParameters) -> None:
        self._parameters = parameters
        self._lock = threading.Lock()
        self._session: Session | None = None
        self._users: dict[Session, int] = {}
        self._idle: threading.Timer | None = None

    @property
    def is_running(self) -> bool:
        return self._session is not None

    @contextmanager
    def borrow(self, deadline: Deadline) -> Iterator[Session]:
        if not self._lock.acquire(timeout=deadline.left()):
            raise TimeoutError
        try:
            session = self._session = self._session or Session(_program(self._parameters), deadline)
            self._users[session] = self._users.get(session, 0) + 1
        finally:
            self._lock.release()
        try:
            yield session
        finally:
            self._give_back(session)

    def retire(self, session: Session | None = None) -> None:
        """Use this session, or else the current one, no more. It is closed when its last call has ended."""
        with self._lock:
            session = session or self._session
            self._session = None if self._session is session else self._session
            if session is None or self._users.get(session) != 0:
                return
            del self._users[session]
        session.close()

    def _give_back(self, session: Session) -> None:
        with self._lock:
            self._users[session] -= 1
            is_current = session is self._session
            timer = threading.Timer(IDLE_SECONDS if is_current else 0, self.retire, [session])
            timer.daemon = True
            timer.start()
            if is_current:
                if self._idle:
                    self._idle.cancel()
                self._idle = timer


programs: dict[str, Program] = {}
os.register_at_fork(after_in_child=programs.clear)


def program_for(parameters: StdioServerParameters) -> Program:
    return programs.setdefault(parameters.model_dump_json(), Program(parameters))

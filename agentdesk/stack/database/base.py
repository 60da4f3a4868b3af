import select
from typing import Any

from django.db import OperationalError
from django.db.backends.postgresql import base
from django.db.utils import DatabaseErrorWrapper
from django.utils.functional import cached_property
from psycopg import errors

from agentdesk.core import timeouts


class _Errors(DatabaseErrorWrapper):
    wrapper: Any

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        # The server ended the session. That is a lost connection, which work survives, and not a fault in the work.
        if isinstance(error, errors.IdleInTransactionSessionTimeout | errors.TransactionTimeout):
            self.wrapper.errors_occurred = True
            raise OperationalError(*error.args) from error
        super().__exit__(kind, error, traceback)


class DatabaseWrapper(base.DatabaseWrapper):
    @cached_property
    def wrap_database_errors(self) -> DatabaseErrorWrapper:
        return _Errors(self)

    def prepare_database(self) -> None:
        """Django calls this before migrating."""
        super().prepare_database()
        timeouts.lift()

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        # The pool's own check costs a round trip, and pauses longer after each dead connection that it finds.
        while True:
            connection = super().get_new_connection(conn_params)
            if not (self.pool and _was_hung_up(connection)):
                return connection
            connection.close()
            self.pool.putconn(connection)

    def _configure_connection(self, connection: Any) -> bool:
        super()._configure_connection(connection)  # type: ignore[misc]
        # Only prepared statements have such a plan. They find rows by key, so planning them again would gain nothing.
        connection.execute("SET plan_cache_mode = force_generic_plan")
        connection.prepared_max = 400
        timeouts.impose(connection)
        return True

    def is_usable(self) -> bool:
        if self.connection is None or self.connection.closed or _was_hung_up(self.connection):
            return False
        return not self.errors_occurred or super().is_usable()


def _was_hung_up(connection: Any) -> bool:
    """An idle connection has something to read only when the server has said goodbye."""
    poller = select.poll()
    poller.register(connection.fileno(), select.POLLIN)
    return bool(poller.poll(0))

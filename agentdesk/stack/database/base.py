import select
from typing import Any

from django.db.backends.postgresql import base


class DatabaseWrapper(base.DatabaseWrapper):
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

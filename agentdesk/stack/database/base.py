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


def _was_hung_up(connection: Any) -> bool:
    """An idle connection has something to read only when the server has said goodbye."""
    poller = select.poll()
    poller.register(connection.fileno(), select.POLLIN)
    return bool(poller.poll(0))

"""Serve the sample store on loopback: `python -m agentdesk.demo.store --port PORT --data DIR`."""

import argparse
import sqlite3
from pathlib import Path

import uvicorn

from agentdesk.demo.store.app import create_app
from agentdesk.demo.store.database import Database


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m agentdesk.demo.store", description="Serve the sample store.")
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--data", type=Path, required=True, help="Its folder. An empty one gets the sample data.")
    options = parser.parse_args()
    try:
        database = Database(options.data)
    except (OSError, sqlite3.Error) as error:
        raise SystemExit(f"The sample store cannot keep its data in {options.data}: {error}") from None
    uvicorn.run(
        create_app(database),
        host="127.0.0.1",
        port=options.port,
        lifespan="off",
        ws="none",
        log_level="warning",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=2,
    )


if __name__ == "__main__":
    main()

"""Serve the sample store on loopback: `python -m agentdesk.demo.store --port PORT --data DIR`."""

import argparse
import os
import sqlite3
from pathlib import Path

import uvicorn

from agentdesk.demo import SHOP_SECRET
from agentdesk.demo.store.app import create_app
from agentdesk.demo.store.database import Database
from agentdesk.demo.store.sample import sample_state
from agentdesk.demo.store.shop import Shop


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m agentdesk.demo.store", description="Serve the sample store.")
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--data", type=Path, required=True, help="Its folder. An empty one gets the sample data.")
    parser.add_argument("--agentdesk", metavar="URL", help="Also serve the shop, with the chat of this demo in it.")
    options = parser.parse_args()
    try:
        database = Database(options.data)
        database.add_missing(sample_state())
    except (OSError, sqlite3.Error) as error:
        raise SystemExit(f"The sample store cannot keep its data in {options.data}: {error}") from None
    shop = Shop(database, options.agentdesk, os.environ[SHOP_SECRET]) if options.agentdesk else None
    uvicorn.run(
        create_app(database, shop),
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

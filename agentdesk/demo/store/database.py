"""The store's records: JSON documents by kind and id, in one SQLite file."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from agentdesk.demo.store.sample import Record, State, sample_state

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS records (kind TEXT, id TEXT, body TEXT NOT NULL, PRIMARY KEY (kind, id));
CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, request TEXT NOT NULL, body TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS ledger (request TEXT NOT NULL, body TEXT NOT NULL);
"""


class Refused(Exception):
    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status


def etag(record: Record) -> str:
    return f'"{hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()[:20]}"'


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Database:
    """Opens the store in a folder. One without data starts from `start`, or else from the sample data."""

    def __init__(self, folder: Path, start: State | None = None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._sql = sqlite3.connect(folder / "store.sqlite3", isolation_level=None, check_same_thread=False)
        self._turn = threading.RLock()
        self._sql.executescript(_SCHEMA)
        if not self._run("SELECT 1 FROM records LIMIT 1"):
            self.reset(sample_state() if start is None else start)

    def close(self) -> None:
        self._sql.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._turn, self._sql:
            self._sql.execute("BEGIN IMMEDIATE")
            yield

    def reset(self, state: State) -> None:
        """Replace every record, and forget every idempotency key."""
        with self.transaction():
            self._run("DELETE FROM records")
            self._run("DELETE FROM replies")
            for kind, records in state.items():
                for record in records.values():
                    self.put(kind, record)

    def add_missing(self, state: State) -> None:
        """Add those of these records that the store lacks, and change none."""
        with self.transaction():
            for kind, records in state.items():
                for name, record in records.items():
                    self._run("INSERT OR IGNORE INTO records VALUES (?, ?, ?)", kind, name, json.dumps(record))

    def state(self) -> State:
        found: State = {}
        for kind, name, body in self._run("SELECT kind, id, body FROM records ORDER BY kind, id"):
            found.setdefault(kind, {})[name] = json.loads(body)
        return found

    def get(self, kind: str, name: str) -> Record:
        for (body,) in self._run("SELECT body FROM records WHERE kind = ? AND id = ?", kind, name):
            return dict(json.loads(body))
        raise Refused(404, f"There is no {kind.replace('_', ' ')} {name}.")

    def find(self, kind: str, **fields: Any) -> list[Record]:
        """The records whose fields have these values. None matches anything. Sample history is only found by id."""
        rows = self._run("SELECT body FROM records WHERE kind = ? ORDER BY id", kind)
        records = (record for (body,) in rows if not (record := json.loads(body)).get("sample_history"))
        return [record for record in records if all(value in (None, record[name]) for name, value in fields.items())]

    def put(self, kind: str, record: Record) -> None:
        self._run("REPLACE INTO records VALUES (?, ?, ?)", kind, record["id"], json.dumps(record))

    def add(self, kind: str, prefix: str, fields: Record) -> Record:
        """Store a new record under the next id."""
        numbers = [name.removeprefix(prefix) for (name,) in self._run("SELECT id FROM records WHERE kind = ?", kind)]
        last = max((int(number) for number in numbers if number.isdecimal()), default=100)
        record = {"id": f"{prefix}{last + 1}", **fields}
        self.put(kind, record)
        return record

    def replay(self, key: str, request: str) -> Record | None:
        """The reply that this idempotency key got before, if it has been used."""
        for first, body in self._run("SELECT request, body FROM replies WHERE key = ?", key):
            if first != request:
                raise Refused(422, "This Idempotency-Key was used for another request.")
            return dict(json.loads(body))
        return None

    def remember(self, key: str, request: str, reply: Record) -> None:
        self._run("INSERT INTO replies VALUES (?, ?, ?)", key, request, json.dumps(reply))

    def enter(self, request: str, body: Record) -> None:
        self._run("INSERT INTO ledger VALUES (?, ?)", request, json.dumps(body))

    def ledger(self) -> list[Record]:
        """Every write that was applied, oldest first."""
        rows = self._run("SELECT request, body FROM ledger ORDER BY rowid")
        return [{"request": request, "body": json.loads(body)} for request, body in rows]

    def _run(self, statement: str, *values: str) -> list[Any]:
        with self._turn:
            return self._sql.execute(statement, values).fetchall()

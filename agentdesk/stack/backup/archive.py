"""The backup file: a tar of a manifest with the keys, a PostgreSQL dump, and the home's other files."""

import json
import shutil
import sqlite3
import tarfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from agentdesk.core.errors import InvalidInput
from agentdesk.demo import STORE_DATA

FORMAT = 1
MANIFEST = "manifest.json"
DUMP = "database.dump"
FILES = "files"
# All else in a home is the database, the keys, or can be made again.
SAVED_FOLDERS = (STORE_DATA,)

_SQLITE_HEADER = b"SQLite format 3\0"


def copy_files(home: Path, staging: Path) -> None:
    for source in _saved_files(home):
        target = staging / FILES / source.relative_to(home)
        target.parent.mkdir(parents=True, exist_ok=True)
        with source.open("rb") as file:
            is_database = file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
        if is_database:  # A plain copy of one in use could be torn.
            with closing(sqlite3.connect(source)) as live, closing(sqlite3.connect(target)) as snapshot:
                live.backup(snapshot)
        else:
            shutil.copyfile(source, target)


def pack(staging: Path, target: Path) -> None:
    with tarfile.open(target, "w") as archive:
        for path in sorted(staging.rglob("*")):
            if path.is_file():
                archive.add(path, path.relative_to(staging))


def unpack(source: Path, staging: Path) -> dict[str, Any]:
    """Return the manifest. Only plain files are taken, and only to places inside `staging`."""
    try:
        with tarfile.open(source) as archive:
            for member in archive:
                target = (staging / member.name).resolve()
                if (
                    member.isfile()
                    and target.is_relative_to(staging.resolve())
                    and (file := archive.extractfile(member))
                ):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with target.open("wb") as copy:
                        shutil.copyfileobj(file, copy)
        manifest = dict(json.loads((staging / MANIFEST).read_text())) if (staging / MANIFEST).exists() else {}
    except (tarfile.TarError, EOFError, ValueError):
        manifest = {}
    if not (manifest and (staging / DUMP).exists()):
        raise InvalidInput(f"{source} is not an agentdesk backup, or is incomplete.")
    if manifest.get("format") != FORMAT:
        raise InvalidInput(f"{source} was made by a newer agentdesk. Upgrade this one first.")
    return manifest


def _saved_files(home: Path) -> Iterator[Path]:
    for folder in SAVED_FOLDERS:
        for path in (home / folder).rglob("*"):
            if path.is_file() and not path.name.endswith(("-wal", "-shm", "-journal")):
                yield path

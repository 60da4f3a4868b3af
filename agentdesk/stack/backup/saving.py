"""Making a backup, whether or not `up` is running."""

import json
import os
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import django
from django.conf import settings

from agentdesk import home
from agentdesk.core.errors import Conflict, InvalidInput, NotFound
from agentdesk.stack import backing, home_lock
from agentdesk.stack.backup import archive, clients
from agentdesk.stack.embedded import postgres
from agentdesk.stack.supervisor import Supervisor


def save(*, target: Path, report: Callable[[str], None]) -> Path:
    """Return the file written, which is inside `target` if that is a folder."""
    folder = home.home_folder()
    now = datetime.now(UTC)
    if target.is_dir():
        target /= f"agentdesk-{now:%Y%m%d-%H%M%S}.tar"
    if not target.parent.is_dir():
        raise InvalidInput(f"There is no folder {target.parent}.")
    if target.exists():
        raise Conflict(f"{target} exists already. Remove it, or choose another name.")
    with ExitStack() as resources:
        _reach_database(folder, resources, report)
        django.setup()
        from agentdesk.core import audit
        from agentdesk.core.audit import sealing

        audit.record("backup.started", actor=None)
        sealing.seal()
        scratch = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix=".backup-", dir=target.parent)))
        staging, draft = scratch / "content", scratch / "draft"
        staging.mkdir()
        dump = ["--format=custom", "--no-comments", "--file", str(staging / archive.DUMP)]
        clients.run("pg_dump", *dump, database_url=settings.DATABASE_URL, home=folder, report=report)
        archive.copy_files(folder, staging)
        keys = {
            "secret_key": settings.SECRET_KEY,
            "audit_key": settings.AUDIT_KEY,
            "encryption_keys": ",".join(settings.ENCRYPTION_KEYS),
        }
        (staging / archive.MANIFEST).write_text(
            json.dumps({"format": archive.FORMAT, "at": now.isoformat(), "keys": keys})
        )
        draft.touch(mode=0o600)
        archive.pack(staging, draft)
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.rename(target)
    return target


def _reach_database(folder: Path, resources: ExitStack, report: Callable[[str], None]) -> None:
    if os.environ.get("DATABASE_URL") or home.load_services(folder):
        return
    if not (folder / postgres.DATA).exists():
        raise NotFound(f"There is nothing to back up in {folder}. Set AGENTDESK_HOME, or DATABASE_URL.")
    lock = resources.enter_context(home_lock.exclusive(folder))
    supervisor = resources.enter_context(Supervisor(folder, lock=lock))
    services = backing.start(supervisor, folder, report, {})
    services.wait(supervisor)
    services.export()

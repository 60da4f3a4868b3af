"""Restoring a backup into an empty home. Unfinished work may have run since, so all of it is held for a person."""

import os
import shutil
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

import django

from agentdesk import home
from agentdesk.core.errors import Conflict
from agentdesk.stack import backing, home_lock
from agentdesk.stack.backup import archive, clients
from agentdesk.stack.embedded import postgres
from agentdesk.stack.supervisor import Supervisor


def restore(*, source: Path, keep_tokens: bool, report: Callable[[str], None]) -> None:
    folder = home.home_folder()
    with home_lock.exclusive(folder) as lock, tempfile.TemporaryDirectory(prefix=".restore-", dir=folder) as scratch:
        unfinished = folder / home.UNFINISHED_RESTORE
        if (folder / postgres.DATA).exists() and not unfinished.exists():
            raise Conflict(f"{folder} already holds a database. Restore into an empty AGENTDESK_HOME.")
        staging = Path(scratch)
        manifest = archive.unpack(source, staging)
        _require_matching_environment(manifest["keys"])
        if url := os.environ.get("DATABASE_URL", "").strip():
            _require_empty(url)
        unfinished.touch()  # Until the work is held, nothing may start on this data.
        shutil.rmtree(folder / postgres.DATA, ignore_errors=True)
        with Supervisor(folder, lock=lock) as supervisor:
            services = backing.start(supervisor, folder, report, {})
            services.wait(supervisor)
            services.export()
            load = ["--single-transaction", str(staging / archive.DUMP)]
            clients.run("pg_restore", *load, database_url=services.database_url, home=folder, report=report)
            _install_keys(folder, manifest["keys"])
            for name in archive.SAVED_FOLDERS:
                if (saved := staging / archive.FILES / name).exists():
                    shutil.copytree(saved, folder / name, dirs_exist_ok=True)
            django.setup()
            _hold_everything(manifest["at"], keep_tokens, report)
        unfinished.unlink()


def _require_matching_environment(keys: Mapping[str, str]) -> None:
    """Keys in the environment override the home's, so other ones there would make the data unreadable."""
    for name in ("audit_key", "encryption_keys"):
        variable = f"AGENTDESK_{name.upper()}"
        given = {key.strip() for key in os.environ.get(variable, "").split(",")} - {""}
        if given and not given >= {key.strip() for key in keys[name].split(",")}:
            raise Conflict(
                f"{variable} is not the backup's. Unset it, or take it from the backup's {archive.MANIFEST}."
            )


def _require_empty(database_url: str) -> None:
    backing.require_database(database_url)
    with backing.connect(database_url) as connection:
        if connection.execute("SELECT 1 FROM pg_tables WHERE schemaname = current_schema()").fetchone():
            raise Conflict("The database in DATABASE_URL has tables already. Restore into a new, empty one.")


def _install_keys(folder: Path, keys: Mapping[str, str]) -> None:
    path = folder / home.SECRETS
    if (present := home.read(path)) and present != keys:  # They may be all that opens some other database.
        home.write_private(path.with_suffix(".before-restore.json"), present, replace=False)
    home.write_private(path, keys)


def _hold_everything(made_at: str, keep_tokens: bool, report: Callable[[str], None]) -> None:
    from django.db import connection, transaction

    from agentdesk.accounts import recovery as accounts
    from agentdesk.core import audit
    from agentdesk.runs import recovery as runs
    from agentdesk.stack import schema
    from approvals.actions import lifecycle

    schema.migrate(report)
    with transaction.atomic():
        held = {
            "actions": lifecycle.hold_after_restore(),
            "runs and schedules": runs.hold_after_restore(),
            "API tokens": accounts.hold_after_restore(keep_tokens=keep_tokens),
        }
        audit.record("backup.restored", actor=None, payload={"made_at": made_at, "held": held})
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")  # A dump carries no statistics, and plans made without them are slow.
    connection.close()
    report(f"Restored the backup of {made_at[:16].replace('T', ' ')} UTC.")
    report("Held for a person: " + ", ".join(f"{name} ({count})" for name, count in held.items()) + ".")
    if held["API tokens"]:
        report("An admin can resume each token that was not revoked since, at /accounts/tokens/.")
    report(
        "Everyone is signed out. Whoever was deactivated, blocked or erased since the backup is back: do that again."
    )
    report("The stop switch is on. Check what has happened in your systems since then before you turn it off.")

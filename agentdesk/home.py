"""The home folder: where it is, and the secrets and service addresses kept in it."""

import base64
import json
import os
import secrets
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from agentdesk.core.errors import Unavailable

SECRETS = "secrets.json"
SERVICES = "services.json"
PIDS = "pids.json"
UNFINISHED_RESTORE = "restore.unfinished"


def home_folder() -> Path:
    if chosen := os.environ.get("AGENTDESK_HOME"):
        return Path(chosen).expanduser().absolute()
    return Path("/var/lib/agentdesk") if os.geteuid() == 0 else Path.home() / ".local/share/agentdesk"


def create(home: Path) -> None:
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Unavailable(f"{home} cannot be the home folder ({error.strerror}). Set AGENTDESK_HOME.") from error


def require_whole(home: Path) -> None:
    if (home / UNFINISHED_RESTORE).exists():
        raise Unavailable(f"A restore into {home} did not finish. Run `agentdesk restore` again.")


def write_private(path: Path, values: Mapping[str, object], *, replace: bool = True) -> None:
    """Write JSON that only its owner can read, and that nobody can see half written."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=".draft-", delete=False) as draft:
        json.dump(values, draft, indent=2)
        draft.flush()
        os.fsync(draft.fileno())
    if replace:
        Path(draft.name).replace(path)
        return
    with suppress(FileExistsError):  # Another process won the race, and its file stands.
        os.link(draft.name, path)
    Path(draft.name).unlink()


def read(path: Path) -> dict[str, str]:
    try:
        return dict(json.loads(path.read_text()))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError) as error:
        raise Unavailable(f"{path} is damaged: it should hold a JSON object ({error}).") from error


def new_encryption_key() -> str:
    return base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()


def load_secrets(home: Path) -> dict[str, str]:
    """Return the installation's keys, generating them on first use."""
    if not (home / SECRETS).exists():
        create(home)
        fresh = {
            "secret_key": secrets.token_urlsafe(50),
            "audit_key": secrets.token_urlsafe(32),
            "encryption_keys": new_encryption_key(),
        }
        write_private(home / SECRETS, fresh, replace=False)
    return read(home / SECRETS)


def load_services(home: Path) -> dict[str, str]:
    """Return `database_url`, `redis_url`, `url` and the demo's `store_url` of the `up` that runs here, if any."""
    return read(home / SERVICES)

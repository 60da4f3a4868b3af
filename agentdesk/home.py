"""The home folder: where it is, and the secrets and service addresses kept in it."""

import base64
import json
import os
import secrets
import tempfile
from pathlib import Path


def home_folder() -> Path:
    if chosen := os.environ.get("AGENTDESK_HOME"):
        return Path(chosen).expanduser().absolute()
    # PostgreSQL refuses to run as root, and no other user can enter root's home.
    return Path("/var/lib/agentdesk") if os.geteuid() == 0 else Path.home() / ".local/share/agentdesk"


def load_secrets(home: Path) -> dict[str, str]:
    """Return the installation's keys, generating them on first use."""
    path = home / "secrets.json"
    if not path.exists():
        home.mkdir(parents=True, exist_ok=True)
        fresh = {
            "secret_key": secrets.token_urlsafe(50),
            "audit_key": secrets.token_urlsafe(32),
            "encryption_keys": base64.urlsafe_b64encode(secrets.token_bytes(32)).decode(),
        }
        with tempfile.NamedTemporaryFile("w", dir=home) as draft:
            json.dump(fresh, draft)
            draft.flush()
            os.fsync(draft.fileno())
            try:
                os.link(draft.name, path)
            except FileExistsError:
                return load_secrets(home)  # Another process won the race; its keys stand.
    return dict(json.loads(path.read_text()))


def load_services(home: Path) -> dict[str, str]:
    """Return `database_url`, `redis_url` and `url` of the `up` that runs in this home, if any."""
    try:
        return dict(json.loads((home / "services.json").read_text()))
    except FileNotFoundError:
        return {}

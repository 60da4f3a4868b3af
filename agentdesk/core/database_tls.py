"""Checking a PostgreSQL server's certificate. By itself libpq checks none, and falls back to plain text unasked."""

import ipaddress
import os
import ssl
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def verified(options: Mapping[str, Any]) -> dict[str, Any]:
    """Connection options under which a server on another machine is checked, unless they name an `sslmode`."""
    hosts = options.get("hostaddr") or options.get("host") or os.environ.get("PGHOST", "")
    mode = mode_of(options) or ("" if all(map(_is_local, hosts.split(","))) else "verify-full")
    if mode != "verify-full":
        return dict(options)
    has_authority = os.environ.get("PGSSLROOTCERT") or Path("~/.postgresql/root.crt").expanduser().exists()
    # psycopg's own OpenSSL does not know where this system keeps its authorities.
    authority = {} if has_authority else {"sslrootcert": ssl.get_default_verify_paths().cafile or "system"}
    return {**authority, **options, "sslmode": mode}


def mode_of(options: Mapping[str, Any]) -> str:
    return options.get("sslmode") or os.environ.get("PGSSLMODE", "")


def is_untrusted(error: BaseException) -> bool:
    """Whether a connection failed for want of a certificate that can be trusted."""
    return "FATAL" not in str(error) and any(words in str(error) for words in ("certificate", "not support SSL"))


def _is_local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host in ("", "localhost") or host[0] in "/@"

"""Credentials: a connector's own, and each person's."""

from connectors.credentials.personal import ask_to_connect, is_missing, is_personal
from connectors.credentials.signing import identity, rejected, sign

__all__ = ["ask_to_connect", "identity", "is_missing", "is_personal", "rejected", "sign"]

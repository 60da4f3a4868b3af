"""Encryption at rest. The first key encrypts and any key decrypts, so keys can be rotated."""

import json
from functools import lru_cache
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.db import models

from agentdesk.core.errors import Unavailable


@lru_cache(maxsize=4)
def _cipher(keys: tuple[str, ...]) -> MultiFernet:
    return MultiFernet([Fernet(key) for key in keys])


def encrypt(value: Any) -> str:
    return _cipher(tuple(settings.ENCRYPTION_KEYS)).encrypt(json.dumps(value).encode()).decode()


def decrypt(token: str) -> Any:
    try:
        return json.loads(_cipher(tuple(settings.ENCRYPTION_KEYS)).decrypt(token))
    except InvalidToken:
        raise Unavailable("A stored secret was encrypted with a key that this server does not have.") from None


class CiphertextField(models.TextField[str, str]):
    """Holds the output of `encrypt`, or nothing. Key rotation finds every secret by this field type."""

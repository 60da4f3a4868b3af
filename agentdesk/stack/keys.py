"""Rotating the key that encrypts stored secrets."""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.conf import settings

from agentdesk import home
from agentdesk.core import audit, encryption
from agentdesk.core.errors import Conflict, Unavailable
from agentdesk.settings import environment
from agentdesk.stack import health


def are_kept_in_home() -> bool:
    return not environment.items("AGENTDESK_ENCRYPTION_KEYS")


def add_key() -> str:
    """Make a key, and put it first in the home folder if that is where the keys are."""
    key = home.new_encryption_key()
    if are_kept_in_home():
        _keep([key, *settings.ENCRYPTION_KEYS])
    return key


def rotate() -> int:
    """Encrypt every stored secret under the first key, drop the home's other keys, and return how many there were."""
    if health.workers_with_other_keys():
        raise Conflict("A running worker has other keys than this command. Restart every process, then try again.")
    if unreadable := unreadable_secrets():
        raise Unavailable(f"No key here decrypts a secret in {', '.join(unreadable)}. Nothing was changed.")
    count = 0
    for model, field, pk, ciphertext in _stored_secrets():
        # Matching the old value keeps a secret that was replaced meanwhile.
        unchanged = model._base_manager.filter(pk=pk, **{field: ciphertext})
        count += unchanged.update(**{field: encryption.encrypt(encryption.decrypt(ciphertext))})
    audit.record("keys.rotated", actor=None, payload={"secrets": count})
    if are_kept_in_home():
        _keep(settings.ENCRYPTION_KEYS[:1])
    return count


def unreadable_secrets() -> list[str]:
    """The fields that hold a secret which none of our keys decrypts."""
    fields = set()
    for model, field, _, ciphertext in _stored_secrets():
        try:
            encryption.decrypt(ciphertext)
        except Unavailable:
            fields.add(f"{model._meta.label}.{field}")
    return sorted(fields)


def _stored_secrets() -> Iterator[tuple[Any, str, Any, str]]:
    for model in apps.get_models():
        for field in model._meta.local_fields:
            if isinstance(field, encryption.CiphertextField):
                filled = model._base_manager.filter(**{f"{field.name}__gt": ""})
                for pk, ciphertext in filled.values_list("pk", field.name).iterator():
                    yield model, field.name, pk, ciphertext


def _keep(keys: list[str]) -> None:
    home.write_private(
        settings.HOME / home.SECRETS, {**home.load_secrets(settings.HOME), "encryption_keys": ",".join(keys)}
    )

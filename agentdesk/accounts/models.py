import hashlib
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.contrib.sessions.base_session import AbstractBaseSession
from django.db import models

from agentdesk.core.encryption import CiphertextField
from agentdesk.core.models import User


class _Hash(str):
    """Read from the database, so not to be hashed again. A hash that a browser sends is only another wrong key."""


class HashedField(models.CharField):
    """Stored, and looked up, by its hash."""

    def get_prep_value(self, value: Any) -> Any:
        if value is None or isinstance(value, _Hash):
            return value
        return _Hash(hashlib.sha256(value.encode(errors="replace")).hexdigest())

    def from_db_value(self, value: str, *_: Any) -> str:
        return _Hash(value)


class Session(AbstractBaseSession):
    """A copy of the database opens none of them."""

    session_key = HashedField(max_length=64, primary_key=True)
    user_id = models.BigIntegerField(null=True, db_index=True)


class Authenticator(models.Model):
    """A person's TOTP app, and the codes that stand in for it."""

    user = models.OneToOneField(User, models.CASCADE, related_name="authenticator")
    secret = CiphertextField()
    last_step = models.BigIntegerField(help_text="The last time step used, so that no code works twice.")
    recovery_hashes = ArrayField(models.CharField(max_length=64))

    def __str__(self) -> str:
        return f"authenticator of {self.user}"


class ExternalIdentity(models.Model):
    """Who a person is to the OIDC provider. Names and addresses can change hands; the subject cannot."""

    user = models.OneToOneField(User, models.CASCADE, related_name="external_identity")
    issuer = models.TextField()
    subject = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_person_per_subject")]

    def __str__(self) -> str:
        return self.subject


class Attempt(models.Model):
    """A recent try at a password, a code or a reset that has not succeeded."""

    account = models.CharField(max_length=64, db_index=True, help_text="A hash: people mistype passwords as names.")
    address = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"attempt from {self.address}"

"""People, and the tokens that act for them."""

from typing import Any, ClassVar

from django.contrib.auth.models import AbstractUser, Group, UserManager
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac


class Audience(models.Model):
    """People outside the company who all have the same rights: an embed's customers, or its anonymous visitors."""

    groups = models.ManyToManyField(Group, related_name="audiences")
    agent_id = models.BigIntegerField(null=True, help_text="The one agent that they may use. None shuts them out.")
    is_anonymous = models.BooleanField(default=False)
    secret_makers = models.JSONField(default=dict, help_text="By a mark of each secret, the admin who has seen it.")

    def __str__(self) -> str:
        embed = self.through.shown_name if self.through else "a deleted embed"
        return f"{'Visitors' if self.is_anonymous else 'Customers'} of {embed}"

    @property
    def through(self) -> Any:
        """Its embed, whose model is in a higher package. None once that is deleted."""
        return getattr(self, "anonymous_embed" if self.is_anonymous else "embed", None)

    @classmethod
    def with_embeds(cls) -> models.QuerySet["Audience"]:
        return cls.objects.select_related("embed", "anonymous_embed").order_by("pk")


class Staff(UserManager["User"]):
    use_in_migrations = False

    def get_queryset(self) -> models.QuerySet["User"]:
        return super().get_queryset().filter(audience=None)


class User(AbstractUser):
    # The default leaves customers out, so that no sign-in, picker, grant or workspace file can come upon one.
    objects: ClassVar[Staff] = Staff()
    everyone: ClassVar[models.Manager["User"]] = models.Manager()

    attributes = models.JSONField(default=dict, blank=True)
    is_auditor = models.BooleanField(default=False)
    access_ended_at = models.DateTimeField(null=True, blank=True, help_text="Nothing asked for before this is sent.")
    links_ended_at = models.DateTimeField(null=True, blank=True, help_text="No password link from before this works.")
    erased_name = models.CharField(max_length=64, blank=True, help_text="A keyed hash, so that no file adds them anew.")
    audience = models.ForeignKey(Audience, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    sub = models.CharField(max_length=255, blank=True, help_text="What a customer's own site knows them by.")
    claimed_email = models.CharField(
        max_length=254, blank=True, help_text="A customer's. It is shown, never relied on."
    )

    class Meta:
        verbose_name, verbose_name_plural = "user", "users"
        indexes = [models.Index(fields=["audience", "-last_login"], name="customers_by_last_visit")]
        constraints = [
            models.UniqueConstraint(fields=["audience", "sub"], name="one_customer_per_sub"),
            models.CheckConstraint(
                name="a_customer_is_never_staff",
                condition=models.Q(audience=None)
                | models.Q(is_superuser=False, is_auditor=False, is_staff=False, email="", password__startswith="!"),
            ),
        ]

    @staticmethod
    def hash_of_name(username: str) -> str:
        return salted_hmac("erased name", username.casefold(), algorithm="sha256").hexdigest()

    @property
    def is_customer(self) -> bool:
        """They come through an embed, signed or anonymous."""
        return self.audience_id is not None

    @property
    def is_admin(self) -> bool:
        """An admin configures the product. That gives no tool, no document and no vote."""
        return self.is_active and self.is_superuser

    @property
    def may_audit(self) -> bool:
        return self.is_active and (self.is_superuser or self.is_auditor)

    @property
    def display_name(self) -> str:
        if self.is_customer:  # They choose their own name, which must not pass for a colleague's.
            name = "".join(filter(str.isprintable, self.first_name)).strip()  # Nor turn the words after it around.
            return f"{name} (customer)" if name else self.username.replace(":", " ")[:14].capitalize()
        return self.get_full_name() or self.username


class AdminLink(models.Model):
    """A way into someone else's account that has been in an admin's hands."""

    user = models.ForeignKey(User, models.CASCADE, related_name="admin_links")
    admin = models.ForeignKey(User, models.PROTECT, related_name="+")
    is_invitation = models.BooleanField(default=False, help_text="Nobody had used the account.")
    removes_authenticator = models.BooleanField(default=False)
    made_at = models.DateTimeField(default=timezone.now)
    used_at = models.DateTimeField(null=True)
    is_vouched_for = models.BooleanField(default=False, help_text="Someone else has checked who holds the account.")
    old_password = models.CharField(max_length=128, blank=True, help_text="A hash, to tell its owner what happened.")

    def __str__(self) -> str:
        return f"link #{self.pk}"


class TokenScope(models.TextChoices):
    USE = "use"
    DECIDE = "decide"
    ADMIN = "admin"


CUSTOMER_SCOPE = "customer"
"""To chat and to confirm their own requests. A customer's token has no other scope, and nobody else has this one."""


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, blank=True)
    secret_hash = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=16, help_text="The first characters, to tell tokens apart.")
    scopes = ArrayField(models.CharField(max_length=10, choices=TokenScope.choices))
    # Agents live in a higher package, so this is a bare id. Ids are never reused: a deleted agent matches nothing.
    agent_id = models.BigIntegerField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)
    is_suspended = models.BooleanField(default=False, help_text="By a restore, until an admin resumes it.")
    last_used_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name or f"{self.hint}…"

    @property
    def is_outside_agent(self) -> bool:
        return self.agent_id is not None and CUSTOMER_SCOPE not in self.scopes

    @classmethod
    def unended(cls) -> models.QuerySet["ApiToken"]:
        return cls.objects.filter(revoked_at=None).exclude(expires_at__lte=timezone.now())


class StoredReply(models.Model):
    """The answer to a POST that carried an Idempotency-Key."""

    token = models.ForeignKey(ApiToken, models.CASCADE)
    key = models.CharField(max_length=64)
    request_hash = models.CharField(max_length=64)
    status = models.PositiveSmallIntegerField()
    body = models.JSONField(null=True)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["token", "key"], name="one_reply_per_key")]

    def __str__(self) -> str:
        return self.key

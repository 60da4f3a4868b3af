"""Documents and what they said. A version's text never changes, so a citation always shows the same words."""

from django.conf import settings
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.urls import reverse
from django.utils import timezone
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from agentdesk.core.models import User
from retrieval.models.collections import Collection, Source
from retrieval.parsing import editions
from retrieval.parsing.blocks import NO_TEXT


class DocumentQuerySet(models.QuerySet["Document"]):
    def awaiting_readers(self) -> "DocumentQuerySet":
        """Restricted as a precaution, and not yet looked at by a person."""
        return self.filter(deleted_at=None).exclude(precaution="")

    def outdated(self) -> "DocumentQuerySet":
        """Those whose latest file may give more if it is read now."""
        has_old_reading = Q(edition__lt=editions.EDITION) | Q(time_limit__lt=settings.PARSE_SECONDS)
        has_old_failure = ~Q(problem="") & Q(failed_edition__lt=editions.EDITION)
        return self.filter(Q(has_old_reading, problem="", current__isnull=False) | has_old_failure)

    def to_upload_again(self) -> "DocumentQuerySet":
        """The outdated ones whose files we have no way to fetch."""
        kept = Upload.objects.filter(
            collection=OuterRef("collection"), name=OuterRef("name"), status__in=Upload.WITH_CONTENT
        )
        return self.outdated().filter(Q(folder="") | Q(sought_at__isnull=False), ~Exists(kept), source=None)

    def read_in_part(self) -> "DocumentQuerySet":
        return self.filter(current__isnull=False).exclude(current__warnings=[])


class Document(models.Model):
    collection = models.ForeignKey(Collection, models.PROTECT, related_name="documents")
    source = models.ForeignKey(Source, models.SET_NULL, null=True, blank=True, related_name="documents")
    name = models.CharField(max_length=500)
    current = models.OneToOneField("DocumentVersion", models.PROTECT, null=True, blank=True, related_name="+")
    previous = models.ForeignKey(
        "DocumentVersion",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="The version that held when the current one came. It holds until `effective_on`.",
    )
    folder = models.TextField(blank=True, help_text="The folder in which `agentdesk ingest` last found it.")
    problem = models.TextField(blank=True, help_text="Why the newest content could not be read.")
    marker = models.TextField(blank=True, help_text="The source's sign of change, such as an ETag.")
    failed_hash = models.CharField(max_length=64, blank=True, help_text="Of the content that `problem` is about.")
    failed_edition = models.PositiveSmallIntegerField(default=0, help_text="Of the readers that met `problem`.")
    # The latest reading of the current version's file, which may have failed or have given the same passages.
    edition = models.PositiveSmallIntegerField(default=0, help_text="Of the readers that last tried it.")
    time_limit = models.FloatField(null=True, blank=True, help_text="The seconds in which it was not read to its end.")
    reread_problem = models.TextField(blank=True, help_text="Why it could not be read again.")
    retry_at = models.DateTimeField(null=True, blank=True, help_text="When a sync tries again what failed.")
    sought_at = models.DateTimeField(null=True, blank=True, help_text="When its file was last sought, to read again.")
    restricted = models.BooleanField(default=False, help_text="Readers also need a grant on the document.")
    precaution = models.TextField(blank=True, help_text="Why it is restricted, until a person has set its readers.")
    on_hold = models.BooleanField(default=False, help_text="Restricted only until its listing has ended.")
    vanished_at = models.DateTimeField(null=True, blank=True, help_text="It is restricted, and its file went missing.")
    moved = models.BooleanField(default=False, help_text="It is restricted, and its file was found under another name.")
    moved_to = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="It is deleted, and its file became this document, whose readers count for it.",
    )
    effective_on = models.DateField(null=True, blank=True)
    expires_on = models.DateField(null=True, blank=True, help_text="The first day on which it no longer holds.")
    previous_expires_on = models.DateField(null=True, blank=True)
    # The current version's sizes, kept here because every search sums them.
    passage_count = models.IntegerField(default=0)
    term_count = models.IntegerField(default=0)
    # The previous version's, for as long as it is in the index.
    previous_passage_count = models.IntegerField(default=0)
    previous_term_count = models.IntegerField(default=0)
    checked_at = models.DateTimeField()
    created_at = models.DateTimeField(auto_now_add=True)
    deleted_at = models.DateTimeField(null=True, blank=True)

    objects = DocumentQuerySet.as_manager()

    class Meta:
        permissions = [("read_document", "Can read the restricted document")]
        constraints = [
            models.UniqueConstraint(fields=["collection", "name"], name="one_document_per_name"),
            models.CheckConstraint(condition=Q(deleted_at=None) | Q(current=None), name="deleted_has_no_version"),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("retrieval:document", args=[self.pk])

    @property
    def is_empty(self) -> bool:
        return self.problem.startswith(NO_TEXT)

    @property
    def has_unknown_file(self) -> bool:
        """Its only file failed, and left no hash by which to know it."""
        return bool(self.problem) and not self.failed_hash and self.current_id is None

    @property
    def has_old_reading(self) -> bool:
        """The readers have improved since, or have more time for a file that they did not finish."""
        had_less_time = self.time_limit is not None and self.time_limit < settings.PARSE_SECONDS
        return self.edition < editions.EDITION or had_less_time

    @property
    def has_waiting_version(self) -> bool:
        """The current version takes effect later, and the one before it holds meanwhile."""
        return self.previous_id is not None and self._starts_later

    @property
    def version_today(self) -> "DocumentVersion | None":
        return self.previous if self.has_waiting_version else self.current

    @property
    def _starts_later(self) -> bool:
        return self.effective_on is not None and self.effective_on > timezone.localdate()

    @property
    def lapse(self) -> str:
        """Why search leaves it out today, or nothing."""
        today, age = timezone.localdate(), self.collection.greatest_age
        if self.deleted_at:
            return "Deleted"
        expires_on = self.previous_expires_on if self.has_waiting_version else self.expires_on
        if expires_on and expires_on <= today:
            return "Expired"
        if self._starts_later and not self.has_waiting_version:
            return "Not yet in effect"
        return "Too old" if age and self.checked_at < timezone.now() - age else ""


class DocumentUserGrant(UserObjectPermissionBase):
    content_object = models.ForeignKey(Document, models.CASCADE)


class DocumentGroupGrant(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Document, models.CASCADE)


class DocumentVersion(models.Model):
    document = models.ForeignKey(Document, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    title = models.TextField()
    content_hash = models.CharField(max_length=64)
    size = models.BigIntegerField()
    warnings = models.JSONField(default=list, help_text="What was not read. They can quote the file.")
    edition = models.PositiveSmallIntegerField(default=0, help_text="Of the readers that made it.")
    is_reread = models.BooleanField(default=False, help_text="It has the same file as the version before it.")
    has_ocr = models.BooleanField(default=False)
    effective_on = models.DateField(null=True, blank=True, help_text="As the file states it.")
    expires_on = models.DateField(null=True, blank=True, help_text="As the file states it.")
    added_by = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "number"], name="one_version_per_number")]

    def __str__(self) -> str:
        return f"{self.title}, version {self.number}"


class Passage(models.Model):
    version = models.ForeignKey(DocumentVersion, models.CASCADE, related_name="passages", db_index=False)
    position = models.PositiveIntegerField()
    heading = models.TextField(blank=True)
    page = models.PositiveIntegerField(null=True, blank=True)
    text = models.TextField()
    ocr = models.BooleanField(default=False, db_default=False, help_text="It was read from a picture.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "position"], name="one_passage_per_position")]

    def __str__(self) -> str:
        return f"Passage {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("retrieval:passage", args=[self.pk]) + "#cited"


class Upload(models.Model):
    """A file that waits for a worker, and afterwards what became of it."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        READING = "reading"
        ADDED = "added"
        UPDATED = "updated"
        UNCHANGED = "unchanged"
        REREAD = "reread"
        POSTPONED = "postponed"
        EMPTY = "empty"
        FAILED = "failed"

    WITH_CONTENT = (Status.WAITING, Status.READING, Status.POSTPONED)

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="uploads")
    name = models.CharField(max_length=500)
    content = models.BinaryField(help_text="Emptied once it has been read.")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    status = models.CharField(max_length=10, choices=Status.choices, default=Status.WAITING, db_index=True)
    problem = models.TextField(blank=True)
    warnings = models.JSONField(default=list, help_text="What was not read. They can quote the file.")
    progress = models.TextField(blank=True, help_text="How far the reading of a slow file has come.")
    was_postponed = models.BooleanField(default=False, help_text="It waited for an open action, to be read again.")
    attempts = models.PositiveSmallIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

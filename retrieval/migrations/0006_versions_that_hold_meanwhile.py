from typing import Any

from django.db import migrations
from django.db.models import F, Q
from django.utils import timezone


def bring_back_todays_versions(apps: Any, schema_editor: Any) -> None:
    """A file that stated a later day used to push its earlier version out. A worker indexes that one again."""
    today, events = timezone.localdate(), apps.get_model("core", "AuditEvent").objects
    documents = apps.get_model("retrieval", "Document").objects
    for document in documents.filter(effective_on__gt=today, current__effective_on=F("effective_on")):
        begun = document.versions.filter(Q(effective_on=None) | Q(effective_on__lte=today))
        if (previous := begun.order_by("-number").first()) is None:
            continue
        deletions = events.filter(kind="document.deleted", refs__contains=[f"document:{document.pk}"])
        if not deletions.filter(at__gte=previous.created_at).exists():
            documents.filter(pk=document.pk).update(previous=previous, previous_expires_on=previous.expires_on)


class Migration(migrations.Migration):
    dependencies = [("core", "0001_initial"), ("retrieval", "0005_waiting_versions_and_precautions")]

    operations = [migrations.RunPython(bring_back_todays_versions, migrations.RunPython.noop)]

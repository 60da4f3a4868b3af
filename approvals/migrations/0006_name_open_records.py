"""Give the actions that still matter the keys that their stored replies lead to, beside the keys that they have.

Nothing that an approval is bound to changes. The keys must be the very ones that the gate works out, so this calls the
gate's own code, which reads no table. Limits are counted again afterwards, by `approvals.policy.recounting`.
"""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import migrations
from django.db.models import OuterRef, Q, Subquery
from django.utils import timezone

from approvals.contract import records
from approvals.policy import past_calls

OPEN = ["awaiting_confirmation", "awaiting_review", "drafted", "approved", "executing", "unknown"]


def name_records(apps: Any, schema_editor: Any) -> None:
    Action, GatePass, Hold = (apps.get_model("approvals", name) for name in ("Action", "GatePass", "Hold"))
    tools = {tool.name: tool for tool in apps.get_model("connectors", "Tool").objects.select_related("connector")}
    for tool in tools.values():
        tool.writes = tool.risk != "read"
    since = timezone.now() - timedelta(seconds=settings.ACTION_DUPLICATE_SECONDS)
    recent = Q(status="succeeded") | Q(warnings__has_key="late_reply")
    actions = Action.objects.filter(Q(status__in=OPEN) | (recent & Q(finished_at__gt=since)))
    newest = GatePass.objects.filter(action=OuterRef("pk")).order_by("-pk").values("context")[:1]
    # Where two spellings of one record were both under way, an unknown write is the one that keeps the hold.
    for action in actions.exclude(risk="read").annotate(context=Subquery(newest)).order_by("-status").iterator():
        if (found := past_calls.records_of(action, action.context, tools)) is None:
            continue
        action.records = list(dict.fromkeys([*action.records, *found.held]))
        action.main_records = [record.stored() for record in found.main]
        action.intent = records.intent(action.tool_name, action.arguments, found)
        action.save(update_fields=["records", "main_records", "intent"])
        if action.status in ("executing", "unknown"):
            Hold.objects.bulk_create([Hold(record=key, action=action) for key in action.records], ignore_conflicts=True)


class Migration(migrations.Migration):
    dependencies = [("approvals", "0005_record_identity"), ("connectors", "0002_catalogues_and_drafts")]

    operations = [migrations.RunPython(name_records, migrations.RunPython.noop)]

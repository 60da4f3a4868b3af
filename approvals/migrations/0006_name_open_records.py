"""Give the actions that still matter the keys that their stored replies lead to, beside the keys that they have.

Nothing that an approval is bound to changes. The keys must be the very ones that the gate works out, so this calls the
gate's own code, which reads no table.
"""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import migrations
from django.db.models import OuterRef, Q, Subquery
from django.utils import timezone

from agentdesk.core.specs import duration
from approvals import past
from approvals.contract import records
from approvals.policy.limits import buckets_of
from approvals.policy.specs import LimitSpec

OPEN = ["awaiting_confirmation", "awaiting_review", "drafted", "approved", "executing", "unknown"]


def name_records(apps: Any, schema_editor: Any) -> None:
    Action, GatePass, Hold, Limit, Reservation = (
        apps.get_model("approvals", name) for name in ("Action", "GatePass", "Hold", "Limit", "Reservation")
    )
    tools = {tool.name: tool for tool in apps.get_model("connectors", "Tool").objects.select_related("connector")}
    for tool in tools.values():
        tool.writes = tool.risk != "read"
    specs = {limit.pk: LimitSpec.model_validate(limit.definition) for limit in Limit.objects.all()}
    specs = {pk: spec for pk, spec in specs.items() if "record" in spec.per}
    lengths = [timedelta(seconds=settings.ACTION_DUPLICATE_SECONDS), *(duration(s.window) for s in specs.values())]
    recent = Q(status="succeeded") | Q(warnings__has_key="late_reply")
    actions = Action.objects.filter(Q(status__in=OPEN) | (recent & Q(finished_at__gt=timezone.now() - max(lengths))))
    newest = GatePass.objects.filter(action=OuterRef("pk")).order_by("-pk").values("context")[:1]
    # Where two spellings of one record were both under way, an unknown write is the one that keeps the hold.
    for action in actions.exclude(risk="read").annotate(context=Subquery(newest)).order_by("-status").iterator():
        if (found := past.records_of(action, action.context, tools)) is None:
            continue
        action.records = list(dict.fromkeys([*action.records, *found.held]))
        action.main_record = found.main.stored()
        action.intent = records.intent(action.tool_name, action.arguments, found)
        action.save(update_fields=["records", "main_record", "intent"])
        if action.status in ("executing", "unknown"):
            Hold.objects.bulk_create([Hold(record=key, action=action) for key in action.records], ignore_conflicts=True)
        for share in Reservation.objects.filter(action_id=action.pk, limit__in=specs):
            more = buckets_of(share.limit_id, specs[share.limit_id], action, found.main)
            share.buckets, share.within = list(dict.fromkeys([*share.buckets, *more])), dict(found.main.within)
            share.save(update_fields=["buckets", "within"])


class Migration(migrations.Migration):
    dependencies = [("approvals", "0005_record_identity"), ("connectors", "0002_catalogues_and_drafts")]

    operations = [migrations.RunPython(name_records, migrations.RunPython.noop)]

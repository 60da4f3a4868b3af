"""Say which record each stored write is about, so that rules which remember count the old ones as they do the new.

The keys must be the very ones that the gate works out, so this calls the gate's own code, which reads no table.
"""

from typing import Any

import django.contrib.postgres.fields
import django.contrib.postgres.indexes
from django.db import migrations, models
from django.db.models import OuterRef, Q, Subquery

from approvals.policy import past_calls

# From the records that a limit counts it under. If it held none of those, it is about all that it held.
_FROM_LIMITS = """
    UPDATE approvals_action SET
        own_records = coalesce((
            SELECT array_agg(key) FROM unnest(records) key
            WHERE jsonb_path_query_array(main_records, '$.keys[*]') ? key
        ), records),
        record_places = (
            SELECT coalesce(jsonb_object_agg(key, main -> 'within'), '{}')
            FROM jsonb_array_elements(main_records) main, jsonb_array_elements_text(main -> 'keys') key
            WHERE main -> 'within' <> '{}'
        )
    WHERE risk <> 'read' AND records <> '{}'
"""


def name_from_replies(apps: Any, schema_editor: Any) -> None:
    """The oldest have only the keys of their own spelling, and a second read's places were never stored."""
    Action, GatePass = (apps.get_model("approvals", name) for name in ("Action", "GatePass"))
    tools = {tool.name: tool for tool in apps.get_model("connectors", "Tool").objects.select_related("connector")}
    for tool in tools.values():
        tool.writes = tool.risk != "read"
    newest = GatePass.objects.filter(action=OuterRef("pk")).order_by("-pk").values("context")[:1]
    actions = Action.objects.filter(Q(main_records__isnull=True) | Q(lookups__1__isnull=False)).exclude(risk="read")
    for action in actions.exclude(effect="deny").annotate(context=Subquery(newest)).iterator(1000):
        if found := past_calls.records_of(action, action.context, tools):
            if action.main_records is None and action.finished_at:  # An open one's records are its holds.
                action.records = list(dict.fromkeys([*action.records, *found.held]))
            action.own_records = [key for key in found.own if key in action.records] or action.own_records
            action.record_places = {**found.places, **action.record_places}
            action.save(update_fields=["records", "own_records", "record_places"])
    schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


class Migration(migrations.Migration):
    dependencies = [
        ("approvals", "0012_titles"),
        ("connectors", "0005_titles"),
    ]

    operations = [
        migrations.AddField(
            model_name="action",
            name="conversation_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="action",
            name="own_records",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.CharField(max_length=64),
                db_default=[],
                default=list,
                help_text="Those of `records` that it is about.",
                size=None,
            ),
        ),
        migrations.AddField(
            model_name="action",
            name="record_places",
            field=models.JSONField(db_default={}, default=dict, help_text="By key: where its number is counted."),
        ),
        migrations.RunSQL(_FROM_LIMITS, migrations.RunSQL.noop),
        migrations.RunPython(name_from_replies, migrations.RunPython.noop),
        migrations.AddIndex(
            model_name="action",
            index=django.contrib.postgres.indexes.GinIndex(
                condition=models.Q(
                    models.Q(("effect", "deny"), _negated=True), models.Q(("risk", "read"), _negated=True)
                ),
                fastupdate=False,
                fields=["own_records"],
                name="history_by_record",
            ),
        ),
        migrations.AddIndex(
            model_name="action",
            index=models.Index(
                condition=models.Q(
                    models.Q(("effect", "deny"), _negated=True), models.Q(("risk", "read"), _negated=True)
                ),
                fields=["tool_name", "requester", "finished_at"],
                name="history_by_user",
            ),
        ),
        migrations.AddIndex(
            model_name="action",
            index=models.Index(
                condition=models.Q(
                    models.Q(("effect", "deny"), _negated=True),
                    models.Q(("risk", "read"), _negated=True),
                    ("conversation_id__isnull", False),
                ),
                fields=["conversation_id", "tool_name"],
                name="history_by_conversation",
            ),
        ),
    ]

import django.contrib.postgres.fields
import django.utils.timezone
from django.db import migrations, models

UNDONE = """
    UPDATE approvals_action original SET undo_status = CASE
        WHEN undo.warnings ? 'late_reply' THEN 'unverified'
        WHEN undo.status <> 'succeeded' THEN 'under_way'
        WHEN undo.warnings ?| '{accepted, unverified, readback, contested, unread}' THEN 'unverified'
        ELSE 'undone' END
    FROM approvals_action undo WHERE undo.undoes_id = original.id
    AND (undo.finished_at IS NULL OR undo.status = 'succeeded' OR undo.warnings ? 'late_reply')
"""
REASONS = """
    UPDATE approvals_action edited
    SET edit_reason = coalesce(substring(original.reasons -> 0 ->> 'plain' FROM 'takes its place. “(.*)”$'), '')
    FROM approvals_action original WHERE original.id = edited.replaces_id AND edited.editor_id IS NOT NULL
"""
DISCUSSIONS = """
    WITH RECURSIVE earlier (action_id, source_id) AS (
        SELECT id, replaces_id FROM approvals_action WHERE editor_id IS NOT NULL AND finished_at IS NULL
        UNION ALL
        SELECT action_id, replaces_id FROM earlier JOIN approvals_action ON id = source_id AND editor_id IS NOT NULL
    )
    INSERT INTO approvals_comment (action_id, author_id, is_question, text, created_at)
    SELECT earlier.action_id, author_id, is_question, text, created_at
    FROM earlier JOIN approvals_comment said ON said.action_id = source_id
"""


class Migration(migrations.Migration):
    dependencies = [
        ("approvals", "0008_leases"),
    ]

    operations = [
        migrations.AddField(
            model_name="action",
            name="edit_reason",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="action",
            name="known_reviewers",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.BigIntegerField(), help_text="Who knows that it waits for them.", null=True, size=None
            ),
        ),
        migrations.AddField(
            model_name="action",
            name="reviewers_lacking",
            field=models.IntegerField(db_default=0, default=0, help_text="As the admins were last told."),
        ),
        migrations.AddField(
            model_name="action",
            name="undo_status",
            field=models.CharField(
                blank=True,
                choices=[("under_way", "Being undone"), ("undone", "Undone"), ("unverified", "Undone, not verified")],
                db_default="",
                default="",
                max_length=12,
            ),
        ),
        migrations.AlterField(
            model_name="comment",
            name="created_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AlterModelOptions(name="comment", options={"ordering": ["created_at", "pk"]}),
        migrations.RunSQL([UNDONE, REASONS, DISCUSSIONS], migrations.RunSQL.noop),
    ]

import django.db.models.deletion
from django.db import migrations, models

# Open files that moved before the upgrade. A restricted one lost its readers when it moved, so it is left alone.
EARLIER_MOVES = """
    SET CONSTRAINTS ALL IMMEDIATE;
    UPDATE retrieval_document old SET moved_to_id = new.id
    FROM (
        SELECT DISTINCT ON (document_id) document_id, content_hash
        FROM retrieval_documentversion ORDER BY document_id, number DESC
    ) newest
    JOIN retrieval_documentversion same ON same.content_hash = newest.content_hash
    JOIN retrieval_document new ON new.id = same.document_id AND new.deleted_at IS NULL
    WHERE old.id = newest.document_id AND old.collection_id = new.collection_id
        AND old.deleted_at IS NOT NULL AND NOT old.restricted
"""


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0007_paused_sources")]

    operations = [
        migrations.AddField(
            model_name="document",
            name="moved_to",
            field=models.ForeignKey(
                blank=True,
                help_text="It is deleted, and its file became this document, whose readers count for it.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="retrieval.document",
            ),
        ),
        migrations.RunSQL(EARLIER_MOVES, migrations.RunSQL.noop),
    ]

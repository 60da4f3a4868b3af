from django.db import migrations


class Migration(migrations.Migration):
    """The dashboard reads one period's votes, however long the history is."""

    dependencies = [("approvals", "0001_initial"), ("traces", "0001_index_arguments")]

    operations = [
        migrations.RunSQL(
            """
            CREATE INDEX reviews_by_time ON approvals_decision (created_at) INCLUDE (action_id, verdict)
            WHERE NOT is_confirmation
            """,
            "DROP INDEX reviews_by_time",
        )
    ]

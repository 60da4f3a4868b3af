from django.db import migrations


class Migration(migrations.Migration):
    """Finds events by an argument's value. It never holds live state, and an erased payload leaves it too."""

    dependencies = [("core", "0001_initial")]

    operations = [
        migrations.RunSQL(
            """
            CREATE INDEX audit_by_argument ON core_auditpayload
            USING gin (jsonb_path_query_array(text::jsonb, '$.arguments.*[*]') jsonb_path_ops)
            WHERE strpos(text, '"arguments":') > 0
            """,
            "DROP INDEX audit_by_argument",
        )
    ]

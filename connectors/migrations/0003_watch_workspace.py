from django.db import migrations

TABLES = [
    "connectors_connector",
    "connectors_tool",
    "connectors_toolusergrant",
    "connectors_toolgroupgrant",
    "connectors_recordtype",
]
IGNORED = {"connectors_connector": "checked_at, health_detail"}


class Migration(migrations.Migration):
    dependencies = [("connectors", "0002_catalogues_and_drafts"), ("core", "0006_generations")]

    operations = [
        migrations.RunSQL(
            [f"SELECT core_watch('{table}', '{{{IGNORED.get(table, '')}}}')" for table in TABLES],
            [f"DROP TRIGGER workspace_{kind} ON {table}" for table in TABLES for kind in ("rows", "values")],
        )
    ]

from django.db import migrations

TABLES = [
    "planning_modelconfig",
]


class Migration(migrations.Migration):
    dependencies = [("planning", "0001_initial"), ("core", "0006_generations")]

    operations = [
        migrations.RunSQL(
            [f"SELECT core_watch('{table}')" for table in TABLES],
            [f"DROP TRIGGER workspace_{kind} ON {table}" for table in TABLES for kind in ("rows", "values")],
        )
    ]

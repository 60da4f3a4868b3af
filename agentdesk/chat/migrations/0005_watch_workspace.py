from django.db import migrations

TABLES = [
    "chat_playbook",
]


class Migration(migrations.Migration):
    dependencies = [("chat", "0004_remove_memory_passage_ids"), ("core", "0006_generations")]

    operations = [
        migrations.RunSQL(
            [f"SELECT core_watch('{table}')" for table in TABLES],
            [f"DROP TRIGGER workspace_{kind} ON {table}" for table in TABLES for kind in ("rows", "values")],
        )
    ]

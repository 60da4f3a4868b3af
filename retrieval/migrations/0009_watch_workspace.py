from django.db import migrations

TABLES = [
    "retrieval_collection",
    "retrieval_collectionusergrant",
    "retrieval_collectiongroupgrant",
]


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0008_moved_documents"), ("core", "0006_generations")]

    operations = [
        migrations.RunSQL(
            [f"SELECT core_watch('{table}', '{{changed_at}}')" for table in TABLES],
            [f"DROP TRIGGER workspace_{kind} ON {table}" for table in TABLES for kind in ("rows", "values")],
        )
    ]

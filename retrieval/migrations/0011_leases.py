from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("retrieval", "0010_generations_of_collections"),
    ]

    operations = [
        # A sync that was under way starts again.
        migrations.RunSQL(
            "UPDATE retrieval_source SET due_at = now() WHERE leased_until IS NOT NULL AND due_at IS NOT NULL",
            migrations.RunSQL.noop,
        ),
        migrations.RemoveField(
            model_name="source",
            name="leased_until",
        ),
        migrations.RemoveField(
            model_name="upload",
            name="leased_until",
        ),
    ]

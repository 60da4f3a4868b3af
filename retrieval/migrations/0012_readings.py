import django.db.models.deletion
from django.db import migrations, models

# Later readers can give the same passages and yet know better what they left out, so only the warnings may change.
FORWARD = """
    DROP TRIGGER immutable ON retrieval_documentversion;
    CREATE TRIGGER immutable BEFORE UPDATE ON retrieval_documentversion FOR EACH ROW
        WHEN (to_jsonb(old) - 'warnings' <> to_jsonb(new) - 'warnings') EXECUTE FUNCTION retrieval_refuse_update();
"""
BACKWARD = """
    DROP TRIGGER immutable ON retrieval_documentversion;
    CREATE TRIGGER immutable BEFORE UPDATE ON retrieval_documentversion
        FOR EACH ROW EXECUTE FUNCTION retrieval_refuse_update();
"""


class Migration(migrations.Migration):
    dependencies = [
        ("retrieval", "0011_leases"),
    ]

    operations = [
        migrations.AddField(
            model_name="document",
            name="edition",
            field=models.PositiveSmallIntegerField(default=0, help_text="Of the readers that last tried it."),
        ),
        migrations.AddField(
            model_name="document",
            name="failed_edition",
            field=models.PositiveSmallIntegerField(default=0, help_text="Of the readers that met `problem`."),
        ),
        migrations.AddField(
            model_name="document",
            name="failed_hash",
            field=models.CharField(blank=True, help_text="Of the content that `problem` is about.", max_length=64),
        ),
        migrations.AddField(
            model_name="document",
            name="reread_problem",
            field=models.TextField(blank=True, help_text="Why it could not be read again."),
        ),
        migrations.AddField(
            model_name="document",
            name="retry_at",
            field=models.DateTimeField(blank=True, help_text="When a sync tries again what failed.", null=True),
        ),
        migrations.AddField(
            model_name="document",
            name="sought_at",
            field=models.DateTimeField(
                blank=True, help_text="When its file was last sought, to read again.", null=True
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="time_limit",
            field=models.FloatField(
                blank=True, help_text="The seconds in which it was not read to its end.", null=True
            ),
        ),
        migrations.AddField(
            model_name="documentversion",
            name="edition",
            field=models.PositiveSmallIntegerField(default=0, help_text="Of the readers that made it."),
        ),
        migrations.AddField(
            model_name="documentversion",
            name="has_ocr",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="documentversion",
            name="is_reread",
            field=models.BooleanField(default=False, help_text="It has the same file as the version before it."),
        ),
        migrations.AddField(
            model_name="passage",
            name="ocr",
            field=models.BooleanField(db_default=False, default=False, help_text="It was read from a picture."),
        ),
        migrations.AddField(
            model_name="source",
            name="progress",
            field=models.TextField(blank=True, help_text="What the sync that is under way is doing."),
        ),
        migrations.AddField(
            model_name="upload",
            name="progress",
            field=models.TextField(blank=True, help_text="How far the reading of a slow file has come."),
        ),
        migrations.AddField(
            model_name="upload",
            name="warnings",
            field=models.JSONField(default=list, help_text="What was not read. They can quote the file."),
        ),
        migrations.AddField(
            model_name="upload",
            name="was_postponed",
            field=models.BooleanField(default=False, help_text="It waited for an open action, to be read again."),
        ),
        migrations.AlterField(
            model_name="documentversion",
            name="warnings",
            field=models.JSONField(default=list, help_text="What was not read. They can quote the file."),
        ),
        migrations.AlterField(
            model_name="upload",
            name="status",
            field=models.CharField(
                choices=[
                    ("waiting", "Waiting"),
                    ("reading", "Reading"),
                    ("added", "Added"),
                    ("updated", "Updated"),
                    ("unchanged", "Unchanged"),
                    ("reread", "Reread"),
                    ("postponed", "Postponed"),
                    ("empty", "Empty"),
                    ("failed", "Failed"),
                ],
                db_index=True,
                default="waiting",
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="SkippedFiles",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("folder", models.TextField(blank=True)),
                ("count", models.PositiveIntegerField()),
                ("names", models.JSONField(help_text="The first of them.")),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="skipped", to="retrieval.collection"
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="skipped",
                        to="retrieval.source",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.RunSQL([FORWARD], [BACKWARD]),
    ]

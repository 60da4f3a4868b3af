from django.contrib.postgres.indexes import GinIndex, OpClass
from django.db import migrations, models
from django.db.models.functions import Cast


class Migration(migrations.Migration):
    dependencies = [("chat", "0009_attachment_content")]

    operations = [
        migrations.AddField(
            model_name="conversation",
            name="record_title",
            field=models.CharField(
                blank=True,
                db_default="",
                default="",
                help_text="Its title, with its record's live name.",
                max_length=120,
            ),
        ),
        migrations.AddField(
            model_name="conversation",
            name="record_basis",
            field=models.JSONField(help_text="The read that gave that name, as a stored Basis.", null=True),
        ),
        migrations.AddIndex(
            model_name="step",
            index=GinIndex(
                OpClass(Cast("filled", models.JSONField()), name="jsonb_path_ops"),
                condition=models.Q(kind="playbook"),
                name="playbook_starts",
            ),
        ),
    ]

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("retrieval", "0003_dates_stated_by_files"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="source",
            name="webhook_secret",
        ),
        migrations.AddField(
            model_name="source",
            name="from_web",
            field=models.BooleanField(
                default=False, help_text="A form named it, so the operator has not vouched for it."
            ),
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
                    ("empty", "Empty"),
                    ("failed", "Failed"),
                ],
                db_index=True,
                default="waiting",
                max_length=10,
            ),
        ),
    ]

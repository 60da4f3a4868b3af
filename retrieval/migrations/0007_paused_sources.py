from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0006_versions_that_hold_meanwhile")]

    operations = [
        migrations.AlterField(
            model_name="source",
            name="due_at",
            field=models.DateTimeField(db_index=True, help_text="Empty while it is paused.", null=True),
        ),
    ]

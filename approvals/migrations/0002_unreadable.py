from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("approvals", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="action",
            name="is_unreadable",
            field=models.BooleanField(default=False, help_text="Refused only because the target could not be read."),
        ),
    ]

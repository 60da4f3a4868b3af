from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0007_leases"),
    ]

    operations = [
        migrations.AddField(
            model_name="apitoken",
            name="is_suspended",
            field=models.BooleanField(default=False, help_text="By a restore, until an admin resumes it."),
        ),
    ]

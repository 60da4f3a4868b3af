from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0002_append_only_audit"),
    ]

    operations = [
        migrations.AddField(
            model_name="outboxmessage",
            name="destination",
            field=models.CharField(
                blank=True, help_text="Messages to one destination back off together.", max_length=64
            ),
        ),
    ]

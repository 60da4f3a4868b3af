from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("core", "0003_outbox_destination")]

    operations = [
        migrations.AddField(
            model_name="user",
            name="access_ended_at",
            field=models.DateTimeField(blank=True, help_text="Nothing asked for before this is sent.", null=True),
        ),
        migrations.AddField(
            model_name="user",
            name="links_ended_at",
            field=models.DateTimeField(blank=True, help_text="No password link from before this works.", null=True),
        ),
    ]

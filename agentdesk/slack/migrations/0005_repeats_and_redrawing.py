from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("slack", "0004_encrypted_deliveries")]

    operations = [
        migrations.AddField(
            model_name="delivery",
            name="modal",
            field=models.CharField(blank=True, help_text="Slack's id for the modal that it came from.", max_length=32),
        ),
        migrations.AddField(
            model_name="delivery",
            name="has_acted",
            field=models.BooleanField(default=False, help_text="It has done what must not be done twice."),
        ),
        migrations.AddField(
            model_name="post",
            name="basis",
            field=models.CharField(
                blank=True, help_text="The generations that it was last drawn under.", max_length=64
            ),
        ),
    ]

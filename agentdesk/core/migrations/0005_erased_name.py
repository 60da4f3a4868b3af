from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("core", "0004_ended_access")]

    operations = [
        migrations.AddField(
            model_name="user",
            name="erased_name",
            field=models.CharField(
                blank=True, help_text="A keyed hash, so that no file adds them anew.", max_length=64
            ),
        ),
    ]

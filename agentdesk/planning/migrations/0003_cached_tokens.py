from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("planning", "0002_watch_workspace")]

    operations = [
        migrations.AddField(
            model_name="modelcall",
            name="cached_tokens",
            field=models.PositiveBigIntegerField(default=0, help_text="The input that was read from a cache."),
        ),
    ]

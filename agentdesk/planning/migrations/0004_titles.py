from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("planning", "0003_cached_tokens"),
    ]

    operations = [
        migrations.AddField(
            model_name="modelconfig",
            name="title",
            field=models.CharField(blank=True, db_default="", default="", max_length=150),
        ),
    ]

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("core", "0011_counters")]

    operations = [
        migrations.AddIndex(
            model_name="user",
            index=models.Index(fields=["audience", "-last_login"], name="customers_by_last_visit"),
        ),
    ]

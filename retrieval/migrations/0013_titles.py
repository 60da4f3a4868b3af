from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("retrieval", "0012_readings"),
    ]

    operations = [
        migrations.AddField(
            model_name="collection",
            name="title",
            field=models.CharField(blank=True, db_default="", default="", max_length=150),
        ),
    ]

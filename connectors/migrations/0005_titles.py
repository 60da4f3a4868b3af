from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("connectors", "0004_audit_grant"),
    ]

    operations = [
        migrations.AddField(
            model_name="connector",
            name="title",
            field=models.CharField(blank=True, db_default="", default="", max_length=150),
        ),
        migrations.AddField(
            model_name="tool",
            name="title",
            field=models.CharField(blank=True, db_default="", default="", max_length=150),
        ),
    ]

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("approvals", "0011_listing"),
    ]

    operations = [
        migrations.AddField(
            model_name="agent",
            name="title",
            field=models.CharField(blank=True, db_default="", default="", max_length=150),
        ),
    ]

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("retrieval", "0002_immutable_versions_and_covering_key"),
    ]

    operations = [
        migrations.AddField(
            model_name="documentversion",
            name="effective_on",
            field=models.DateField(blank=True, help_text="As the file states it.", null=True),
        ),
        migrations.AddField(
            model_name="documentversion",
            name="expires_on",
            field=models.DateField(blank=True, help_text="As the file states it.", null=True),
        ),
    ]

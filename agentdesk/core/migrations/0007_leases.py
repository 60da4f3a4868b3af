from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0006_generations"),
    ]

    operations = [
        migrations.CreateModel(
            name="Lease",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "kind", "key", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("kind", models.TextField(help_text="The label of the row's model.")),
                ("key", models.TextField()),
                ("token", models.UUIDField()),
                ("until", models.DateTimeField()),
                (
                    "takeovers",
                    models.PositiveIntegerField(default=0, help_text="Workers lost since it last made progress."),
                ),
            ],
        ),
    ]

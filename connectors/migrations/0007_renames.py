from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("connectors", "0006_tool_returns"),
    ]

    operations = [
        migrations.CreateModel(
            name="Rename",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(help_text="The name of the entry's model.", max_length=30)),
                ("old_name", models.CharField(max_length=150)),
                ("new_name", models.CharField(max_length=150)),
                ("at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="connector",
            name="hashed_as",
            field=models.TextField(
                blank=True,
                db_default="",
                default="",
                help_text="What digests, holds and totals know it by, if not its name.",
            ),
        ),
        migrations.AddField(
            model_name="recordtype",
            name="hashed_as",
            field=models.TextField(
                blank=True,
                db_default="",
                default="",
                help_text="What digests, holds and totals know it by, if not its name.",
            ),
        ),
        migrations.AddField(
            model_name="tool",
            name="hashed_as",
            field=models.TextField(
                blank=True,
                db_default="",
                default="",
                help_text="What digests, holds and totals know it by, if not its name.",
            ),
        ),
        migrations.AddField(
            model_name="tool",
            name="record_type_hashed_as",
            field=models.TextField(blank=True, db_default="", default="", help_text="Copied from the type."),
        ),
        migrations.AddField(
            model_name="tool",
            name="renamed_parts",
            field=models.JSONField(
                blank=True, db_default={}, default=dict, help_text="By part of the digest: its hash, to the one before."
            ),
        ),
        migrations.RunSQL("SELECT core_watch('connectors_rename')", migrations.RunSQL.noop),
    ]

import django.db.models.deletion
from django.db import migrations, models

import agentdesk.core.encryption


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("approvals", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ModelConfig",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=150, unique=True)),
                ("definition", models.JSONField(help_text="Its spec, without the key.")),
                ("api_key", agentdesk.core.encryption.CiphertextField(blank=True)),
                (
                    "from_web",
                    models.BooleanField(
                        default=False, help_text="Its address was typed in a browser, so it is checked."
                    ),
                ),
            ],
            options={
                "verbose_name": "model",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="ModelCall",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("run_id", models.UUIDField(db_index=True, null=True)),
                ("model_name", models.CharField(max_length=150)),
                ("provider", models.CharField(max_length=30)),
                ("purpose", models.CharField(max_length=20)),
                ("started_at", models.DateTimeField()),
                ("duration_ms", models.PositiveIntegerField()),
                ("input_tokens", models.PositiveBigIntegerField(default=0)),
                ("output_tokens", models.PositiveBigIntegerField(default=0)),
                ("estimated", models.BooleanField(default=False, help_text="The provider gave no token counts.")),
                (
                    "cost",
                    models.DecimalField(
                        decimal_places=8, help_text="Empty if no price is known.", max_digits=20, null=True
                    ),
                ),
                ("error", models.TextField(blank=True, help_text="Why the reply could not be used.")),
                ("gave_up", models.BooleanField(default=False, help_text="The run does not ask this model again.")),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="approvals.agent",
                    ),
                ),
            ],
            options={
                "ordering": ["started_at", "pk"],
                "indexes": [models.Index(fields=["agent", "started_at"], name="model_call_by_agent_and_time")],
            },
        ),
    ]

import django.db.models.deletion
from django.db import migrations, models

import agentdesk.core.encryption


class Migration(migrations.Migration):
    dependencies = [
        ("approvals", "0016_outdated_versions"),
        ("chat", "0012_conversations_of_actions"),
        ("core", "0010_customers"),
    ]

    operations = [
        migrations.CreateModel(
            name="Embed",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=150, unique=True)),
                ("title", models.CharField(blank=True, db_default="", default="", max_length=150)),
                ("definition", models.JSONField(default=dict, help_text="Its other keys, without secrets.")),
                ("secrets", agentdesk.core.encryption.CiphertextField(blank=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="embeds", to="approvals.agent"
                    ),
                ),
                (
                    "customers",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="embed", to="core.audience"
                    ),
                ),
                (
                    "visitors",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="anonymous_embed", to="core.audience"
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.RunSQL("SELECT core_watch('chat_embed')", migrations.RunSQL.noop),
    ]

import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import agentdesk.core.encryption
import connectors.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Connector",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=150, unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("http", "HTTP"),
                            ("mcp", "MCP"),
                            ("sql", "SQL"),
                            ("email", "Email"),
                            ("python", "Python"),
                        ],
                        default="http",
                        max_length=10,
                    ),
                ),
                (
                    "settings",
                    connectors.models.fields.OrderedJSONField(
                        blank=True, default=dict, help_text="The rest of its spec, with no secret in it."
                    ),
                ),
                ("timeout_seconds", models.FloatField(default=10)),
                (
                    "secrets",
                    agentdesk.core.encryption.CiphertextField(
                        blank=True, help_text="The secrets that the settings leave out, by their path."
                    ),
                ),
                ("from_web", models.BooleanField(default=False, help_text="Its address was typed in a web form.")),
                (
                    "health",
                    models.CharField(
                        choices=[("untested", "Not tested"), ("healthy", "Healthy"), ("failing", "Failing")],
                        default="untested",
                        max_length=10,
                    ),
                ),
                ("health_detail", models.TextField(blank=True)),
                ("checked_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="RecordType",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=150, unique=True)),
                ("description", models.TextField(blank=True)),
                ("fields", models.JSONField(default=list)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Tool",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=150, unique=True)),
                ("description", models.TextField(blank=True)),
                ("examples", models.JSONField(blank=True, default=list)),
                (
                    "risk",
                    models.CharField(
                        choices=[("read", "Read"), ("reversible", "Reversible"), ("high_stakes", "High stakes")],
                        default="high_stakes",
                        max_length=12,
                    ),
                ),
                ("call", connectors.models.fields.OrderedJSONField(blank=True, default=dict)),
                ("parameters", connectors.models.fields.OrderedJSONField(blank=True, default=dict)),
                ("contract", connectors.models.fields.OrderedJSONField(blank=True, default=dict)),
                ("enabled", models.BooleanField(default=True)),
                ("stage", models.CharField(blank=True, max_length=20)),
                ("record_type", models.CharField(blank=True, max_length=150)),
                (
                    "upstream",
                    connectors.models.fields.OrderedJSONField(
                        blank=True, default=dict, help_text="The target's own definition, as last accepted."
                    ),
                ),
                (
                    "held",
                    connectors.models.fields.OrderedJSONField(
                        blank=True, default=dict, help_text="A newer definition that waits for an admin."
                    ),
                ),
                ("suggested_contract", connectors.models.fields.OrderedJSONField(blank=True, default=dict)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "connector",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="tools", to="connectors.connector"
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
                "permissions": [("use_tool", "Can use the tool"), ("review_tool", "Can review the tool's actions")],
            },
        ),
        migrations.CreateModel(
            name="ToolGroupGrant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "content_object",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="connectors.tool"),
                ),
                ("group", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.group")),
                ("permission", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.permission")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ToolUserGrant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "content_object",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="connectors.tool"),
                ),
                ("permission", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.permission")),
                ("user", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Connection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "identity",
                    models.UUIDField(default=uuid.uuid4, help_text="New at each connect, and kept by a refresh."),
                ),
                ("tokens", agentdesk.core.encryption.CiphertextField()),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                (
                    "refreshing_until",
                    models.DateTimeField(blank=True, help_text="The lease of whoever is refreshing.", null=True),
                ),
                ("connected_at", models.DateTimeField(auto_now_add=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="connections",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "connector",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="connections",
                        to="connectors.connector",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("connector", "user"), name="one_connection_each")],
            },
        ),
        migrations.AddConstraint(
            model_name="tool",
            constraint=models.CheckConstraint(
                condition=models.Q(("risk__in", ["read", "reversible", "high_stakes"])), name="tool_has_a_known_risk"
            ),
        ),
        migrations.AlterUniqueTogether(
            name="toolgroupgrant",
            unique_together={("group", "permission", "content_object")},
        ),
        migrations.AlterUniqueTogether(
            name="toolusergrant",
            unique_together={("user", "permission", "content_object")},
        ),
    ]

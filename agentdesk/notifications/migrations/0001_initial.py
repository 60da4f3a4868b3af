import django.contrib.postgres.fields
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import agentdesk.core.encryption


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("approvals", "0001_initial"),
        ("auth", "0012_alter_user_first_name_max_length"),
        ("core", "0003_outbox_destination"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Preference",
            fields=[
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "not_in_product",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=12), default=list, size=None
                    ),
                ),
                (
                    "not_by_email",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=12), default=list, size=None
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Endpoint",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("channel", models.CharField(choices=[("slack", "Slack"), ("webhook", "Webhook")], max_length=10)),
                ("name", models.CharField(max_length=100)),
                ("host", models.CharField(max_length=255)),
                ("url", agentdesk.core.encryption.CiphertextField(help_text="Slack's addresses are secrets.")),
                ("secret", agentdesk.core.encryption.CiphertextField(blank=True)),
                ("old_secret", agentdesk.core.encryption.CiphertextField(blank=True)),
                ("old_secret_until", models.DateTimeField(null=True)),
                (
                    "kinds",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            choices=[
                                ("waiting", "Something waits for a decision"),
                                ("reminder", "It still waits, halfway to its deadline"),
                                ("escalated", "It was escalated"),
                                ("question", "A question was asked or answered"),
                                ("decided", "A request was decided, or expired"),
                                ("failed", "An action failed, or was stopped"),
                                ("unknown", "An outcome is unknown"),
                                ("notice", "A notice from the system"),
                            ],
                            max_length=12,
                        ),
                        size=None,
                    ),
                ),
                ("enabled", models.BooleanField(default=True)),
                (
                    "group",
                    models.ForeignKey(
                        help_text="Narrows a shared one.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="auth.group",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["name", "pk"],
            },
        ),
        migrations.CreateModel(
            name="Notification",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("waiting", "Something waits for a decision"),
                            ("reminder", "It still waits, halfway to its deadline"),
                            ("escalated", "It was escalated"),
                            ("question", "A question was asked or answered"),
                            ("decided", "A request was decided, or expired"),
                            ("failed", "An action failed, or was stopped"),
                            ("unknown", "An outcome is unknown"),
                            ("notice", "A notice from the system"),
                        ],
                        max_length=12,
                    ),
                ),
                ("news", models.JSONField(help_text="A News.")),
                ("created_at", models.DateTimeField(auto_now_add=True, db_index=True)),
                ("read_at", models.DateTimeField(null=True)),
                (
                    "action",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="approvals.action"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["user", "-id"], name="notifications_by_user"),
                    models.Index(condition=models.Q(("read_at", None)), fields=["user"], name="notifications_unread"),
                ],
            },
        ),
    ]

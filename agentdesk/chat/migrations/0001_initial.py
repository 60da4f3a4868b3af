import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import agentdesk.core.encryption
import connectors.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("approvals", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Conversation",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("agent_name", models.CharField(max_length=150)),
                ("title", models.CharField(blank=True, max_length=120)),
                (
                    "key",
                    models.CharField(
                        blank=True, help_text="Starting again under this key finds this one.", max_length=200
                    ),
                ),
                (
                    "subject",
                    models.JSONField(
                        help_text="The record that it is fixed to, as it was read at the start.", null=True
                    ),
                ),
                ("subject_label", models.TextField(blank=True)),
                ("memory", models.TextField(blank=True, help_text="A summary of the turns up to `memory_until`.")),
                ("memory_until", models.DateTimeField(null=True)),
                (
                    "memory_passage_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), default=list, size=None
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "agent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="conversations",
                        to="approvals.agent",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="conversations",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("from_staff", models.BooleanField(default=False)),
                ("text", models.TextField()),
                ("key", models.CharField(blank=True, max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="messages", to="chat.conversation"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Attachment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                ("text", models.TextField()),
                (
                    "message",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="attachments", to="chat.message"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Playbook",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=150, unique=True)),
                ("description", models.TextField(blank=True)),
                ("examples", models.JSONField(default=list)),
                ("inputs", connectors.models.fields.OrderedJSONField(default=dict)),
                ("steps", connectors.models.fields.OrderedJSONField(default=list)),
                ("enabled", models.BooleanField(default=True)),
                ("webhook_secret", agentdesk.core.encryption.CiphertextField(blank=True)),
                ("webhook_secret_env", models.CharField(blank=True, max_length=200)),
                (
                    "set_up_by",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(),
                        default=list,
                        help_text="Who shaped what its schedules and its webhook do.",
                        size=None,
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="playbooks", to="approvals.agent"
                    ),
                ),
                (
                    "webhook_user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("finished", "Finished"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="running",
                        max_length=10,
                    ),
                ),
                (
                    "channel",
                    models.CharField(
                        choices=[
                            ("chat", "Chat"),
                            ("playbook", "Playbook"),
                            ("api", "API"),
                            ("mcp", "MCP"),
                            ("console", "Console"),
                            ("source", "Source"),
                        ],
                        max_length=20,
                    ),
                ),
                ("text", models.TextField(help_text="The request.")),
                (
                    "key",
                    models.CharField(
                        blank=True, help_text="Starting a playbook again under it finds this run.", max_length=200
                    ),
                ),
                (
                    "chosen",
                    models.CharField(blank=True, help_text="The offered choice that the user clicked.", max_length=200),
                ),
                (
                    "barred",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(),
                        default=list,
                        help_text="Who may not review its actions.",
                        size=None,
                    ),
                ),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
                ("round", models.PositiveIntegerField(default=0, help_text="How many plans it has had.")),
                ("plans_again", models.BooleanField(default=True)),
                ("goal", models.TextField(blank=True)),
                ("candidates", models.JSONField(default=list)),
                ("confidence", models.FloatField(default=1.0)),
                ("choices", models.JSONField(default=list)),
                ("notices", models.JSONField(default=list)),
                ("remembered", models.JSONField(default=dict)),
                ("draft", models.TextField(blank=True, help_text="The answer so far, while a model writes it.")),
                ("error", models.TextField(blank=True)),
                ("due_at", models.DateTimeField(help_text="When a worker should look.", null=True)),
                ("lease", models.UUIDField(null=True)),
                ("leased_until", models.DateTimeField(null=True)),
                (
                    "takeovers",
                    models.PositiveIntegerField(default=0, help_text="Workers lost since it last made progress."),
                ),
                (
                    "held",
                    models.BooleanField(default=False, help_text="Restored from a backup, and waiting for its owner."),
                ),
                ("helpful", models.BooleanField(null=True)),
                ("feedback", models.TextField(blank=True)),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="chat.conversation"
                    ),
                ),
            ],
            options={
                "ordering": ["created_at"],
            },
        ),
        migrations.AddField(
            model_name="message",
            name="run",
            field=models.ForeignKey(
                help_text="The run it started or joined.",
                on_delete=django.db.models.deletion.CASCADE,
                related_name="messages",
                to="chat.run",
            ),
        ),
        migrations.CreateModel(
            name="Handover",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("reason", models.TextField(blank=True)),
                (
                    "groups",
                    django.contrib.postgres.fields.ArrayField(base_field=models.CharField(max_length=150), size=None),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="handovers", to="chat.conversation"
                    ),
                ),
                (
                    "taken_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="handovers", to="chat.run"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Schedule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("cron", models.CharField(max_length=200)),
                ("timezone", models.CharField(max_length=64)),
                ("inputs", models.JSONField(default=dict)),
                ("next_at", models.DateTimeField(db_index=True)),
                (
                    "held",
                    models.BooleanField(default=False, help_text="Restored from a backup, and waiting for an admin."),
                ),
                ("problem", models.TextField(blank=True, help_text="Why it did not start last time.")),
                (
                    "playbook",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="schedules", to="chat.playbook"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("round", models.PositiveIntegerField()),
                ("name", models.CharField(max_length=64)),
                ("kind", models.CharField(max_length=20)),
                ("title", models.TextField()),
                (
                    "written",
                    connectors.models.fields.OrderedJSONField(
                        help_text="As it was planned, with secret arguments masked."
                    ),
                ),
                ("sealed", agentdesk.core.encryption.CiphertextField(blank=True, help_text="Those secret arguments.")),
                (
                    "origins",
                    models.JSONField(default=dict, help_text="Origins of arguments that are known before it runs."),
                ),
                (
                    "index",
                    models.PositiveIntegerField(
                        help_text="Its place in the list that its parent repeats over.", null=True
                    ),
                ),
                ("item", models.JSONField(null=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("waiting", "Waiting"),
                            ("undoing", "Undoing"),
                            ("done", "Done"),
                            ("skipped", "Skipped"),
                            ("failed", "Failed"),
                            ("denied", "Denied"),
                            ("rejected", "Rejected"),
                            ("stale", "Stale"),
                            ("expired", "Expired"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                (
                    "filled",
                    connectors.models.fields.OrderedJSONField(
                        default=dict, help_text="As it ran, with its expressions worked out."
                    ),
                ),
                (
                    "result",
                    connectors.models.fields.OrderedJSONField(
                        default=dict, help_text="Under the key `value`. Fields keep the target's order."
                    ),
                ),
                ("detail", models.TextField(blank=True)),
                ("notes", models.JSONField(default=list, help_text="Warnings to show with it.")),
                (
                    "passage_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(),
                        default=list,
                        help_text="What it retrieved, or cites.",
                        size=None,
                    ),
                ),
                (
                    "records",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=64),
                        help_text="What a write will act on, once known.",
                        null=True,
                        size=None,
                    ),
                ),
                ("tries", models.PositiveIntegerField(default=0)),
                ("not_before", models.DateTimeField(null=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "action",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="steps",
                        to="approvals.action",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        help_text="Its playbook, or the step it repeats.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="children",
                        to="chat.step",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="steps", to="chat.run"),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["owner", "-updated_at"], name="conversations_by_owner"),
        ),
        migrations.AddConstraint(
            model_name="conversation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("key", ""), _negated=True), fields=("owner", "key"), name="one_conversation_per_key"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(condition=models.Q(("key", ""), _negated=True), fields=["key"], name="runs_by_key"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="runs_due"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("leased_until__isnull", False)), fields=["leased_until"], name="runs_leased"
            ),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.UniqueConstraint(
                condition=models.Q(("key", ""), _negated=True),
                fields=("conversation", "key"),
                name="one_message_per_key",
            ),
        ),
        migrations.AddConstraint(
            model_name="handover",
            constraint=models.UniqueConstraint(
                condition=models.Q(("closed_at", None)), fields=("conversation",), name="one_open_handover"
            ),
        ),
    ]

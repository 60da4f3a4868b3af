import uuid

import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import agentdesk.core.encryption


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("connectors", "0001_initial"),
        ("retrieval", "0003_dates_stated_by_files"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Limit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=150, unique=True)),
                ("definition", models.JSONField(help_text="A LimitSpec.")),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=150, unique=True)),
                ("version", models.PositiveIntegerField(default=1)),
                ("definition", models.JSONField(help_text="A RuleSpec.")),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Agent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=150, unique=True)),
                ("description", models.TextField(blank=True)),
                ("instructions", models.TextField(blank=True)),
                ("model_name", models.CharField(blank=True, help_text="Empty for the guided planner.", max_length=150)),
                ("options", models.JSONField(blank=True, default=dict, help_text="Settings that only planners read.")),
                (
                    "stage",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("off", "Off"),
                            ("read_only", "Read Only"),
                            ("draft", "Draft"),
                            ("with_approval", "With Approval"),
                            ("autonomous", "Autonomous"),
                        ],
                        max_length=20,
                    ),
                ),
                ("enabled", models.BooleanField(default=True)),
                ("collections", models.ManyToManyField(blank=True, related_name="agents", to="retrieval.collection")),
                ("tools", models.ManyToManyField(blank=True, related_name="agents", to="connectors.tool")),
            ],
            options={
                "ordering": ["name"],
                "permissions": [("use_agent", "Can use agent")],
            },
        ),
        migrations.CreateModel(
            name="Action",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("awaiting_confirmation", "Awaiting Confirmation"),
                            ("awaiting_review", "Awaiting Review"),
                            ("drafted", "Drafted"),
                            ("approved", "Approved"),
                            ("executing", "Executing"),
                            ("unknown", "Unknown"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("denied", "Denied"),
                            ("stale", "Stale"),
                            ("rejected", "Rejected"),
                            ("superseded", "Superseded"),
                            ("expired", "Expired"),
                            ("cancelled", "Cancelled"),
                        ],
                        max_length=24,
                    ),
                ),
                ("agent_name", models.CharField(max_length=150)),
                ("tool_name", models.CharField(max_length=150)),
                ("risk", models.CharField(max_length=20)),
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
                ("run_id", models.UUIDField(db_index=True, null=True)),
                ("request_key", models.CharField(blank=True, max_length=200)),
                ("request_text", models.TextField(blank=True)),
                ("arguments", models.JSONField(default=dict, help_text="With secret ones masked.")),
                ("secret_arguments", agentdesk.core.encryption.CiphertextField(blank=True)),
                ("origins", models.JSONField(default=dict)),
                ("subject", models.JSONField(null=True)),
                ("routing_confidence", models.FloatField(default=1.0)),
                (
                    "intent",
                    models.CharField(help_text="A hash of tool and arguments, to find duplicates.", max_length=64),
                ),
                ("summary", models.JSONField(default=dict, help_text="A Line.")),
                ("lookups", models.JSONField(default=list, help_text="The reads that gave `state`.")),
                ("state", models.JSONField(default=dict)),
                ("watched", models.JSONField(default=dict)),
                ("changes", models.JSONField(default=dict)),
                ("checks", models.JSONField(default=list, help_text="The conditions that held.")),
                (
                    "records",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=64), default=list, size=None
                    ),
                ),
                ("evidence", models.JSONField(default=dict, help_text="The query, and how well it was answered.")),
                (
                    "passage_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), default=list, size=None
                    ),
                ),
                ("binding", models.JSONField(default=dict, help_text="A hash of each part of the digest.")),
                ("digest", models.CharField(max_length=64)),
                (
                    "effect",
                    models.CharField(
                        choices=[
                            ("allow", "Allow"),
                            ("confirm", "Confirm"),
                            ("review", "Review"),
                            ("draft", "Draft"),
                            ("deny", "Deny"),
                        ],
                        max_length=10,
                    ),
                ),
                ("reasons", models.JSONField(default=list, help_text="Lines.")),
                ("warnings", models.JSONField(default=dict, help_text="Code to sentence. Never holds state.")),
                ("requirements", models.JSONField(default=list)),
                (
                    "reviewer_groups",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=150), default=list, size=None
                    ),
                ),
                ("needs_tool_reviewer", models.BooleanField(default=False)),
                (
                    "barred",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(),
                        default=list,
                        help_text="Who may not review, besides the requester.",
                        size=None,
                    ),
                ),
                ("escalated", models.BooleanField(default=False)),
                ("remind_at", models.DateTimeField(null=True)),
                ("escalate_at", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField(null=True)),
                ("approved_at", models.DateTimeField(null=True)),
                (
                    "due_at",
                    models.DateTimeField(
                        help_text="When a worker should look. A lease keeps pushing it on.", null=True
                    ),
                ),
                ("lease", models.UUIDField(null=True)),
                ("retries", models.PositiveIntegerField(default=0)),
                ("waiting_for", models.TextField(blank=True)),
                (
                    "differences",
                    models.JSONField(default=list, help_text="What made it stale, or what the read-back contradicts."),
                ),
                ("result", models.JSONField(null=True)),
                ("after", models.JSONField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "editor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "replaces",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replacements",
                        to="approvals.action",
                    ),
                ),
                (
                    "requester",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="actions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "tool",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="actions",
                        to="connectors.tool",
                    ),
                ),
                (
                    "undoes",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="undos",
                        to="approvals.action",
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="actions",
                        to="approvals.agent",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AgentGroupGrant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "content_object",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="approvals.agent"),
                ),
                ("group", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.group")),
                ("permission", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.permission")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="AgentUserGrant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "content_object",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="approvals.agent"),
                ),
                ("permission", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.permission")),
                ("user", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveSmallIntegerField()),
                (
                    "request",
                    agentdesk.core.encryption.CiphertextField(help_text="The exact request, without credentials."),
                ),
                ("shown_request", models.JSONField(help_text="The same, with secret arguments masked.")),
                ("state", models.JSONField(help_text="As the re-check read it.")),
                ("changes", models.JSONField(help_text="As predicted from that state.")),
                ("started_at", models.DateTimeField(auto_now_add=True)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("pending", "No reply recorded"),
                            ("applied", "Applied"),
                            ("not_sent", "Not Sent"),
                            ("refused", "Refused"),
                            ("outdated", "Refused: the record had changed"),
                            ("uncertain", "May have been applied"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("status_code", models.IntegerField(null=True)),
                ("reply", models.JSONField(null=True)),
                ("error", models.TextField(blank=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "action",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attempts",
                        to="approvals.action",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Comment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("is_question", models.BooleanField()),
                ("text", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "action",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="comments", to="approvals.action"
                    ),
                ),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "is_confirmation",
                    models.BooleanField(help_text="Made by the requester. It never counts as a review."),
                ),
                ("verdict", models.CharField(choices=[("approve", "Approve"), ("reject", "Reject")], max_length=10)),
                ("digest", models.CharField(max_length=64)),
                ("comment", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "action",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="decisions",
                        to="approvals.action",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="GatePass",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("is_recheck", models.BooleanField(default=False)),
                (
                    "effect",
                    models.CharField(
                        choices=[
                            ("allow", "Allow"),
                            ("confirm", "Confirm"),
                            ("review", "Review"),
                            ("draft", "Draft"),
                            ("deny", "Deny"),
                        ],
                        max_length=10,
                    ),
                ),
                ("reasons", models.JSONField()),
                (
                    "rule_versions",
                    models.JSONField(help_text="Rule id to version, for every rule that applied to this call."),
                ),
                (
                    "matched",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(),
                        default=list,
                        help_text="The rules whose condition held.",
                        size=None,
                    ),
                ),
                (
                    "shadow_effect",
                    models.CharField(blank=True, help_text="The effect, had shadow rules been live.", max_length=10),
                ),
                ("context", models.JSONField()),
                ("floors", models.JSONField()),
                (
                    "action",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="passes", to="approvals.action"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Hold",
            fields=[
                ("record", models.CharField(max_length=64, primary_key=True, serialize=False)),
                (
                    "action",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="holds", to="approvals.action"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Reservation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("bucket", models.CharField(max_length=64)),
                ("action_id", models.UUIDField(help_text="A bare id, since a read has a share but usually no row.")),
                ("amount", models.DecimalField(decimal_places=6, max_digits=30)),
                ("spent_at", models.DateTimeField(null=True)),
                ("limit", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="approvals.limit")),
            ],
        ),
        migrations.CreateModel(
            name="RuleVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("rule_id", models.BigIntegerField()),
                ("number", models.PositiveIntegerField()),
                ("definition", models.JSONField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Stop",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "scope",
                    models.CharField(
                        choices=[
                            ("everything", "Everything"),
                            ("agent", "Agent"),
                            ("connector", "Connector"),
                            ("tool", "Tool"),
                        ],
                        max_length=20,
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=150)),
                ("reason", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("scope", "name"), name="one_stop_per_target")],
            },
        ),
        migrations.AddIndex(
            model_name="action",
            index=models.Index(fields=["requester", "-created_at"], name="actions_by_requester"),
        ),
        migrations.AddIndex(
            model_name="action",
            index=models.Index(fields=["status", "expires_at"], name="actions_by_status"),
        ),
        migrations.AddIndex(
            model_name="action",
            index=models.Index(fields=["intent"], name="actions_by_intent"),
        ),
        migrations.AddIndex(
            model_name="action",
            index=models.Index(condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="actions_due"),
        ),
        migrations.AddIndex(
            model_name="action",
            index=models.Index(
                condition=models.Q(("remind_at__isnull", False)), fields=["remind_at"], name="actions_to_remind"
            ),
        ),
        migrations.AddIndex(
            model_name="action",
            index=models.Index(
                condition=models.Q(("escalate_at__isnull", False)), fields=["escalate_at"], name="actions_to_escalate"
            ),
        ),
        migrations.AddIndex(
            model_name="action",
            index=django.contrib.postgres.indexes.GinIndex(
                fastupdate=False, fields=["records"], name="actions_by_record"
            ),
        ),
        migrations.AddConstraint(
            model_name="action",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "status__in",
                        [
                            "awaiting_confirmation",
                            "awaiting_review",
                            "drafted",
                            "approved",
                            "executing",
                            "unknown",
                            "succeeded",
                            "failed",
                            "denied",
                            "stale",
                            "rejected",
                            "superseded",
                            "expired",
                            "cancelled",
                        ],
                    )
                ),
                name="action_status_is_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="action",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("status__in", ["approved", "executing"]), _negated=True),
                    ("due_at__isnull", False),
                    _connector="OR",
                ),
                name="approved_work_is_never_lost",
            ),
        ),
        migrations.AddConstraint(
            model_name="action",
            constraint=models.CheckConstraint(
                condition=models.Q(("effect", "allow"), ("risk", "high_stakes"), _negated=True),
                name="high_stakes_needs_a_person",
            ),
        ),
        migrations.AddConstraint(
            model_name="action",
            constraint=models.CheckConstraint(
                condition=models.Q(("editor", models.F("requester")), _negated=True), name="requester_is_not_the_editor"
            ),
        ),
        migrations.AddConstraint(
            model_name="action",
            constraint=models.UniqueConstraint(
                condition=models.Q(("request_key", ""), _negated=True),
                fields=("requester", "request_key"),
                name="one_action_per_request",
            ),
        ),
        migrations.AddConstraint(
            model_name="action",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    (
                        "status__in",
                        (
                            "awaiting_confirmation",
                            "awaiting_review",
                            "drafted",
                            "approved",
                            "executing",
                            "unknown",
                            "succeeded",
                        ),
                    )
                ),
                fields=("undoes",),
                name="one_undo",
            ),
        ),
        migrations.AddConstraint(
            model_name="action",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    (
                        "status__in",
                        (
                            "awaiting_confirmation",
                            "awaiting_review",
                            "drafted",
                            "approved",
                            "executing",
                            "unknown",
                            "succeeded",
                        ),
                    )
                ),
                fields=("replaces",),
                name="one_replacement",
            ),
        ),
        migrations.AlterUniqueTogether(
            name="agentgroupgrant",
            unique_together={("group", "permission", "content_object")},
        ),
        migrations.AlterUniqueTogether(
            name="agentusergrant",
            unique_together={("user", "permission", "content_object")},
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(fields=("action", "number"), name="one_attempt_per_number"),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.UniqueConstraint(fields=("action", "user"), name="one_vote_per_person"),
        ),
        migrations.AddIndex(
            model_name="reservation",
            index=models.Index(fields=["bucket", "spent_at"], name="shares_by_bucket"),
        ),
        migrations.AddConstraint(
            model_name="reservation",
            constraint=models.UniqueConstraint(fields=("action_id", "limit"), name="one_share_per_limit"),
        ),
        migrations.AddConstraint(
            model_name="reservation",
            constraint=models.CheckConstraint(condition=models.Q(("amount__gte", 0)), name="share_is_not_negative"),
        ),
        migrations.AddConstraint(
            model_name="ruleversion",
            constraint=models.UniqueConstraint(fields=("rule_id", "number"), name="one_rule_version_per_number"),
        ),
    ]

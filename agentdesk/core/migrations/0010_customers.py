import django.db.models.deletion
from django.db import migrations, models

# Nothing has been remembered of a customer who is new, and what their site signs is always read afresh. So neither
# need empty every process's snapshot.
FORWARD = """
    SELECT core_watch(name) FROM unnest('{core_audience, core_audience_groups}'::regclass[]) name;
    DROP TRIGGER workspace_rows ON core_user;
    CREATE TRIGGER workspace_rows AFTER DELETE OR TRUNCATE ON core_user EXECUTE FUNCTION core_workspace_changed();
    CREATE TRIGGER workspace_staff AFTER INSERT ON core_user FOR EACH ROW WHEN (NEW.audience_id IS NULL)
    EXECUTE FUNCTION core_workspace_changed();
    DROP TRIGGER workspace_values ON core_user;
    CREATE TRIGGER workspace_values AFTER UPDATE ON core_user FOR EACH ROW WHEN (
        CASE WHEN OLD.audience_id IS NULL THEN to_jsonb(OLD) - 'last_login' <> to_jsonb(NEW) - 'last_login'
        ELSE to_jsonb(OLD) - '{last_login, first_name, claimed_email, attributes}'::text[]
            <> to_jsonb(NEW) - '{last_login, first_name, claimed_email, attributes}'::text[] END
    ) EXECUTE FUNCTION core_workspace_changed();
"""
BACKWARD = """
    DROP TRIGGER workspace_staff ON core_user;
    DROP TRIGGER workspace_rows ON core_user;
    DROP TRIGGER workspace_values ON core_user;
    SELECT core_watch('core_user', '{last_login}');
"""


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("core", "0009_admin_links"),
    ]

    operations = [
        migrations.AlterModelManagers(
            name="user",
            managers=[],
        ),
        migrations.AddField(
            model_name="user",
            name="claimed_email",
            field=models.CharField(blank=True, help_text="A customer's. It is shown, never relied on.", max_length=254),
        ),
        migrations.AddField(
            model_name="user",
            name="sub",
            field=models.CharField(blank=True, help_text="What a customer's own site knows them by.", max_length=255),
        ),
        migrations.CreateModel(
            name="Audience",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "agent_id",
                    models.BigIntegerField(
                        help_text="The one agent that they may use. None shuts them out.", null=True
                    ),
                ),
                ("is_anonymous", models.BooleanField(default=False)),
                (
                    "secret_makers",
                    models.JSONField(default=dict, help_text="By a mark of each secret, the admin who has seen it."),
                ),
                ("groups", models.ManyToManyField(related_name="audiences", to="auth.group")),
            ],
        ),
        migrations.AddField(
            model_name="user",
            name="audience",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="core.audience",
            ),
        ),
        migrations.AddConstraint(
            model_name="user",
            constraint=models.UniqueConstraint(fields=("audience", "sub"), name="one_customer_per_sub"),
        ),
        migrations.AddConstraint(
            model_name="user",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("audience", None),
                    models.Q(
                        ("email", ""),
                        ("is_auditor", False),
                        ("is_staff", False),
                        ("is_superuser", False),
                        ("password__startswith", "!"),
                    ),
                    _connector="OR",
                ),
                name="a_customer_is_never_staff",
            ),
        ),
        migrations.RunSQL([FORWARD], [BACKWARD]),
    ]

from django.db import migrations

TABLES = [
    "approvals_agent",
    "approvals_agent_tools",
    "approvals_agent_collections",
    "approvals_agentusergrant",
    "approvals_agentgroupgrant",
    "approvals_rule",
    "approvals_limit",
    "approvals_stop",
]


class Migration(migrations.Migration):
    dependencies = [("approvals", "0006_name_open_records"), ("core", "0006_generations")]

    operations = [
        migrations.RunSQL(
            [f"SELECT core_watch('{table}')" for table in TABLES],
            [f"DROP TRIGGER workspace_{kind} ON {table}" for table in TABLES for kind in ("rows", "values")],
        )
    ]

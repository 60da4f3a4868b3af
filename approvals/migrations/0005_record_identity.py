import django.contrib.postgres.fields
import django.contrib.postgres.indexes
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("approvals", "0004_evidence")]

    operations = [
        migrations.AddField(
            model_name="action",
            name="main_records",
            field=models.JSONField(help_text="Identities: what a limit per record counts it under.", null=True),
        ),
        migrations.AddField(
            model_name="limit",
            name="needs_recount",
            field=models.BooleanField(default=False, help_text="An earlier release counted its shares."),
        ),
        migrations.RunSQL("UPDATE approvals_limit SET needs_recount = true", migrations.RunSQL.noop),
        migrations.AddField(
            model_name="reservation",
            name="buckets",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.CharField(max_length=64),
                default=list,
                help_text="Shares with one in common add up.",
                size=None,
            ),
        ),
        migrations.AddField(
            model_name="reservation",
            name="within",
            field=models.JSONField(
                default=dict, help_text="Of its record. Shares that disagree on this do not add up."
            ),
        ),
        migrations.AlterField(
            model_name="reservation",
            name="amount",
            field=models.DecimalField(decimal_places=6, help_text="Null if no longer known.", max_digits=30, null=True),
        ),
        migrations.RunSQL(
            "SET CONSTRAINTS ALL IMMEDIATE; UPDATE approvals_reservation SET buckets = ARRAY[bucket]",
            migrations.RunSQL.noop,
        ),
        migrations.RemoveIndex(model_name="reservation", name="shares_by_bucket"),
        migrations.RemoveField(model_name="reservation", name="bucket"),
        migrations.AddIndex(
            model_name="reservation",
            index=django.contrib.postgres.indexes.GinIndex(
                fastupdate=False, fields=["buckets"], name="shares_by_buckets"
            ),
        ),
        migrations.AddIndex(
            model_name="reservation", index=models.Index(fields=["limit", "spent_at"], name="shares_by_time")
        ),
    ]

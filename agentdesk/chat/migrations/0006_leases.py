from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("chat", "0005_watch_workspace"),
    ]

    operations = [
        # A run that a worker had is looked at again.
        migrations.RunSQL("UPDATE chat_run SET due_at = now() WHERE lease IS NOT NULL", migrations.RunSQL.noop),
        migrations.RemoveIndex(
            model_name="run",
            name="runs_leased",
        ),
        migrations.RemoveField(
            model_name="run",
            name="lease",
        ),
        migrations.RemoveField(
            model_name="run",
            name="leased_until",
        ),
        migrations.RemoveField(
            model_name="run",
            name="takeovers",
        ),
    ]

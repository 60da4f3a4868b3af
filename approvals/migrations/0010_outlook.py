from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("approvals", "0009_reviewers_edits_and_undo")]

    operations = [
        migrations.AddField(
            "action",
            "outlook",
            models.JSONField(default=dict, db_default={}, help_text="An Outlook. Never holds state."),
        ),
        migrations.AddField(
            "action",
            "outlook_basis",
            models.TextField(default="", db_default="", help_text="The generations that it was made under."),
        ),
        migrations.AddField(
            "action",
            "last_read",
            models.JSONField(default=dict, db_default={}, help_text="What the latest read of its records found."),
        ),
        migrations.AddField(
            "action",
            "next_read_at",
            models.DateTimeField(null=True, help_text="When its records are next read in the background."),
        ),
    ]

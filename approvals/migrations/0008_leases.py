from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("approvals", "0007_watch_workspace"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="action",
            name="lease",
        ),
        migrations.AlterField(
            model_name="action",
            name="due_at",
            field=models.DateTimeField(help_text="When a worker should look.", null=True),
        ),
        migrations.AlterField(
            model_name="action",
            name="reasons",
            field=models.JSONField(default=list, help_text="Sentences."),
        ),
        migrations.AlterField(
            model_name="action",
            name="summary",
            field=models.JSONField(default=dict, help_text="A Sentence."),
        ),
    ]

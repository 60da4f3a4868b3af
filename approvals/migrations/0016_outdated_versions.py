from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("approvals", "0015_renames"),
    ]

    operations = [
        migrations.AddField(
            model_name="ruleversion",
            name="outdated_by",
            field=models.TextField(blank=True, db_default="", default="", help_text="A rename that it cannot follow."),
        ),
    ]

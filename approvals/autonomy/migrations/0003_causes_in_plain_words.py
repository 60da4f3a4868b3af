from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("autonomy", "0002_every_report_is_kept"),
    ]

    operations = [
        migrations.AlterField(
            model_name="incident",
            name="cause",
            field=models.CharField(
                choices=[
                    ("stale_state", "An outdated record"),
                    ("evidence", "Wrong or missing policy"),
                    ("argument", "A wrong value"),
                    ("tool", "The wrong kind of action"),
                    ("rule_gap", "A gap in the rules"),
                    ("target", "A fault in the other system"),
                ],
                max_length=20,
            ),
        ),
    ]

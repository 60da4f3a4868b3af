from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chat", "0010_playbook_records"),
    ]

    operations = [
        migrations.AddField(
            model_name="playbook",
            name="title",
            field=models.CharField(blank=True, db_default="", default="", max_length=150),
        ),
    ]

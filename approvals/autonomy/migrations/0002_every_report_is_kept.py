from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("autonomy", "0001_initial"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="incident",
            name="one_report_per_person",
        ),
    ]

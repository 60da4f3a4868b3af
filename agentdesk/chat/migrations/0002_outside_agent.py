from django.db import migrations, models

import agentdesk.core.outside


class Migration(migrations.Migration):
    dependencies = [("chat", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="run",
            name="outside_agent",
            field=models.BooleanField(
                db_default=False,
                default=agentdesk.core.outside.is_marked,
                help_text="A bound token started it, or has steered it since.",
            ),
        ),
    ]

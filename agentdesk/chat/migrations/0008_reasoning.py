from django.db import migrations

import agentdesk.core.encryption


class Migration(migrations.Migration):
    dependencies = [("chat", "0007_grounding")]

    operations = [
        migrations.AddField(
            model_name="step",
            name="reasoning",
            field=agentdesk.core.encryption.CiphertextField(
                blank=True, db_default="", default="", help_text="What the model's provider needs back with it."
            ),
        ),
    ]

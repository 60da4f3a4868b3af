from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("chat", "0008_reasoning")]

    operations = [
        migrations.AddField(
            model_name="attachment",
            name="content",
            field=models.BinaryField(help_text="The file as it was sent, where that is kept.", null=True),
        ),
    ]

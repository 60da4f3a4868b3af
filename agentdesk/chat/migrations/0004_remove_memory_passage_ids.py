from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("chat", "0003_basis")]

    operations = [migrations.RemoveField(model_name="conversation", name="memory_passage_ids")]

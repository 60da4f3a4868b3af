from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0013_titles")]

    operations = [
        migrations.AddField(
            model_name="source",
            name="failures",
            field=models.TextField(blank=True, help_text="What the last sync could not read, where it read the rest."),
        ),
        migrations.RunSQL(
            "UPDATE retrieval_source SET failures = 'The list of documents says which.' WHERE summary ~ '[0-9] failed'",
            migrations.RunSQL.noop,
        ),
    ]

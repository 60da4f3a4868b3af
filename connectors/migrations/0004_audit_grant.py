from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("connectors", "0003_watch_workspace")]

    operations = [
        migrations.AlterModelOptions(
            name="tool",
            options={
                "ordering": ["name"],
                "permissions": [
                    ("use_tool", "Can use the tool"),
                    ("review_tool", "Can review the tool's actions"),
                    ("audit_tool", "Can read the tool's actions"),
                ],
            },
        ),
    ]

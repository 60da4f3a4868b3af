"""Give every stored action its amount and its words, so that lists sort and find the old ones as they do the new.

They must be the very ones that the gate works out, so this calls the gate's own code, which reads no table.
"""

from itertools import islice
from typing import Any

import django.contrib.postgres.indexes
from django.db import migrations, models

from approvals.text import listing

_READ = ["tool", "tool_name", "request_text", "arguments", "origins", "summary", "lookups", "state", "changes"]
_WRITE = """
    UPDATE approvals_action SET amount = %(amount)s, amount_size = %(amount_size)s, currency = %(currency)s,
        amount_is_restricted = %(amount_is_restricted)s, words = %(words)s
    WHERE id = %(id)s
"""


def list_stored_actions(apps: Any, schema_editor: Any) -> None:
    stored = apps.get_model("approvals", "Action").objects.only(*_READ).prefetch_related("tool").iterator(1000)
    with schema_editor.connection.cursor() as cursor:
        while some := list(islice(stored, 1000)):
            cursor.executemany(_WRITE, [{"id": action.pk, **listing.fields_for(action)} for action in some])
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")


class Migration(migrations.Migration):
    dependencies = [("approvals", "0010_outlook")]

    operations = [
        migrations.RemoveIndex(model_name="action", name="actions_by_words"),
        migrations.AddField(
            model_name="action",
            name="amount",
            field=models.TextField(blank=True, db_default="", default="", help_text="As people read it."),
        ),
        migrations.AddField(
            model_name="action",
            name="amount_size",
            field=models.FloatField(help_text="In whole units and without its sign, only to sort by.", null=True),
        ),
        migrations.AddField(
            model_name="action", name="currency", field=models.TextField(blank=True, db_default="", default="")
        ),
        migrations.AddField(
            model_name="action",
            name="amount_is_restricted",
            field=models.BooleanField(db_default=False, default=False, help_text="It is taken from state."),
        ),
        migrations.AddField(
            model_name="action",
            name="words",
            field=models.TextField(blank=True, db_default="", default="", help_text="To search by. Some are state."),
        ),
        migrations.RunPython(list_stored_actions, migrations.RunPython.noop),
        migrations.AddIndex(
            model_name="action",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["words"], name="actions_by_folded_words", opclasses=["gin_trgm_ops"]
            ),
        ),
        migrations.AddIndex(
            model_name="action",
            index=models.Index(
                condition=models.Q(("amount_size__isnull", False)),
                fields=["currency", "-amount_size", "-created_at"],
                name="actions_by_amount",
            ),
        ),
    ]

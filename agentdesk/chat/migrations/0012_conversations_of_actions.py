"""Tell each stored action its conversation, for rules that ask what else was done in it."""

from django.db import migrations

_TELL = """
    UPDATE approvals_action action SET conversation_id = run.conversation_id
    FROM chat_run run WHERE run.id = action.run_id
"""


class Migration(migrations.Migration):
    dependencies = [("chat", "0011_titles"), ("approvals", "0013_history")]

    operations = [migrations.RunSQL(_TELL, migrations.RunSQL.noop)]

from datetime import timedelta
from typing import Any

from django.db import migrations, models

import agentdesk.core.outside


def mark(apps: Any, schema_editor: Any) -> None:
    """No run says which token started it, so mark each unfinished one that a bound token may have started or steered."""
    runs, tokens = apps.get_model("chat", "Run").objects, apps.get_model("core", "ApiToken").objects
    used = tokens.filter(
        user=models.OuterRef("conversation__owner"),
        agent_id=models.OuterRef("conversation__agent"),
        last_used_at__gte=models.OuterRef("created_at") - timedelta(minutes=2),  # A use is noted once a minute.
    )
    unfinished = runs.filter(status__in=("running", "waiting")).exclude(key__regex="^(schedule|webhook):")
    marked = list(unfinished.filter(models.Exists(used)).values_list("pk", flat=True))
    runs.filter(pk__in=marked).update(outside_agent=True)
    actions = apps.get_model("approvals", "Action").objects
    actions.filter(run_id__in=marked, status="approved", decisions=None).update(outside_agent=True)


class Migration(migrations.Migration):
    dependencies = [("approvals", "0003_outside_agent_and_words"), ("chat", "0001_initial")]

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
        migrations.RunPython(mark, migrations.RunPython.noop),
    ]

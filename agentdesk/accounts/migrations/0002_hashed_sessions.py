from typing import Any

from django.contrib.sessions.backends.db import SessionStore
from django.db import migrations, models

import agentdesk.accounts.models


def keep_people_signed_in(apps: Any, schema_editor: Any) -> None:
    old, new = apps.get_model("sessions", "Session"), apps.get_model("accounts", "Session")
    new.objects.bulk_create(
        (
            new(
                session_key=row.session_key, session_data=row.session_data, expire_date=row.expire_date, user_id=user_id
            )
            for row in old.objects.iterator()
            if (user_id := SessionStore().decode(row.session_data).get("_auth_user_id"))
        ),
        batch_size=1000,
    )
    old.objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial"), ("sessions", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="Session",
            fields=[
                ("session_data", models.TextField(verbose_name="session data")),
                ("expire_date", models.DateTimeField(db_index=True, verbose_name="expire date")),
                (
                    "session_key",
                    agentdesk.accounts.models.HashedField(max_length=64, primary_key=True, serialize=False),
                ),
                ("user_id", models.BigIntegerField(db_index=True, null=True)),
            ],
            options={"verbose_name": "session", "verbose_name_plural": "sessions", "abstract": False},
        ),
        migrations.RunPython(keep_people_signed_in, migrations.RunPython.noop),
    ]

"""`agentdesk test` as a process."""

import os
import subprocess
import sys

import pytest
from django.conf import settings
from django.db import connection

from agentdesk.core.models import AuditEvent
from agentdesk.stack import schema
from tests.support.manual import blocks
from tests.support.stack import CHECKOUT

SHAPE = """
    SELECT concat_ws(' ', table_name, column_name, udt_name, is_nullable, column_default)
        FROM information_schema.columns WHERE table_schema = 'public' AND table_name <> 'django_migrations'
        AND column_name <> 'id'
    UNION SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal
    UNION SELECT proname || prosrc FROM pg_proc WHERE pronamespace = 'public'::regnamespace AND prolang > 13
    UNION SELECT codename FROM auth_permission
"""


def test_a_scratch_database_has_the_shape_of_a_migrated_one(db):
    with connection.cursor() as cursor:
        cursor.execute(SHAPE)
        migrated = set(cursor.fetchall())
        cursor.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        schema.create()
        cursor.execute(SHAPE)
        assert set(cursor.fetchall()) ^ migrated == set()


@pytest.mark.integration
def test_the_manuals_example_runs_beside_a_live_installation_and_touches_nothing_of_it(
    transactional_db, desk, example_text, tmp_path
):
    desk.rule(effect="deny")
    events, scratch = AuditEvent.objects.count(), tmp_path / "tmp"
    scratch.mkdir()
    example = blocks("docs/how-to/test-policy.md", "yaml")[0]
    (tmp_path / "workspace.yaml").write_text(example_text)
    (tmp_path / "cases.yaml").write_text(example)
    (tmp_path / "wrong.yaml").write_text(example.replace("quorum: 2", "quorum: 3"))
    live = f"{settings.DATABASE_URL.rpartition('/')[0]}/{connection.settings_dict['NAME']}"
    environment = {"DATABASE_URL": live, "AGENTDESK_HOME": f"{tmp_path}/home", "TMPDIR": str(scratch)}

    def run(*arguments):
        command = [sys.executable, str(CHECKOUT / "manage.py"), "test", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True)

    good = run("cases.yaml", "--require-coverage")
    assert (good.returncode, good.stderr) == (0, "") and " 3 passed in " in good.stdout
    bad = run("cases.yaml", "wrong.yaml", "--junit", "reports/junit.xml")
    assert bad.returncode == 1 and " 1 failed, 5 passed in " in bad.stdout
    assert 'tests="6" failures="1"' in (tmp_path / "reports/junit.xml").read_text()
    gone = run("gone.yaml")
    assert (gone.returncode, gone.stderr) == (1, "gone.yaml: No such file or directory.\n")
    assert (AuditEvent.objects.count(), list(scratch.iterdir())) == (events, [])
    assert not (tmp_path / "home").exists()

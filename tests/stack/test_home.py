import stat

import psycopg
import pytest


def test_the_home_keeps_its_secrets_private(demo_stack):
    for name in ("secrets.json", "services.json"):
        assert stat.S_IMODE((demo_stack.home / name).stat().st_mode) == 0o600
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(demo_stack.services["database_url"], password="wrong")


def test_a_second_up_on_one_home_is_refused(demo_stack):
    second = demo_stack.run("up", "--port", 0, check=False)
    assert second.returncode == 1
    assert f"already running in {demo_stack.home} at {demo_stack.url}" in second.stderr
    assert demo_stack.is_healthy() and demo_stack.services

"""Backup, restore and erasure, on the demo's data."""

import stat
import tarfile

import httpx2
import psycopg
import pytest
from psycopg import sql

from tests.support.stack import Stack, wait_for

pytestmark = pytest.mark.integration

REFUND = {"agent": "desk", "tool": "refund_order", "arguments": {"order_id": "ORD-2210", "amount_cents": 137}}


def query(stack, statement):
    with psycopg.connect(stack.services["database_url"]) as connection:
        return connection.execute(statement).fetchall()


def tables_that_mention(stack, text):
    count = sql.SQL("SELECT count(*) FROM {} each_row WHERE each_row::text ILIKE {}")
    tables = [name for (name,) in query(stack, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
    return {name for name in tables if query(stack, count.format(sql.Identifier(name), f"%{text}%"))[0][0]}


def carry_out(stack, api, action):
    with stack.api("reviewer", "decide") as reviewer:
        verdict = {"verdict": "approve", "digest": action["digest"]}
        reviewer.post(f"actions/{action['id']}/decisions/", json=verdict).raise_for_status()
    wait_for(lambda: api.get(f"actions/{action['id']}/").json()["status"] == "succeeded", "the refund")


@pytest.fixture(scope="module")
def original():
    with Stack(demo=True) as stack:
        yield stack


def test_a_restore_brings_everything_back_and_holds_what_may_have_run_since(original, tmp_path):
    with original.api("requester") as api:
        action = api.post("actions/", json=REFUND).json()
        original.run("backup", tmp_path / "desk.tar")
        carry_out(original, api, action)
    assert stat.S_IMODE((tmp_path / "desk.tar").stat().st_mode) == 0o600

    copy = Stack(demo=True)
    assert "API tokens (0)" in copy.run("restore", tmp_path / "desk.tar", "--keep-tokens").stdout
    assert "already holds a database" in copy.run("restore", tmp_path / "desk.tar", check=False).stderr
    with copy, httpx2.Client(base_url=f"{copy.url}/api/v1/", headers=api.headers, trust_env=False, timeout=60) as api:
        assert api.get(f"actions/{action['id']}/").json()["status"] == "unknown"
        assert api.post("actions/", json=REFUND).json()["status"] == "denied"
        assert api.post("search/", json={"query": "refund policy"}).json()["results"]
        assert (copy.home / "secrets.json").read_text() == (original.home / "secrets.json").read_text()
        assert "intact" in copy.run("audit", "verify").stdout
        assert "A stop switch is on" in copy.run("doctor").stdout
        assert "already running" in copy.run("restore", tmp_path / "desk.tar", check=False).stderr
        copy.stop()
        assert "Saved" in copy.run("backup", tmp_path).stdout


def test_a_damaged_backup_starts_nothing_and_a_good_one_can_follow(original, idle, tmp_path):
    original.run("backup", good := tmp_path / "good.tar")
    assert "exists already" in original.run("backup", good, check=False).stderr
    (tmp_path / "cut.tar").write_bytes(good.read_bytes()[:5000])
    assert "is incomplete" in idle.run("restore", tmp_path / "cut.tar", check=False).stderr

    with tarfile.open(good) as whole, tarfile.open(tmp_path / "damaged.tar", "w") as damaged:
        for member in whole:
            content = whole.extractfile(member)
            member.size //= 2 if member.name == "database.dump" else 1
            damaged.addfile(member, content)
    assert "pg_restore" in idle.run("restore", tmp_path / "damaged.tar", check=False).stderr
    assert "did not finish" in idle.run("up", "--port", 0, check=False).stderr
    assert "Restored" in idle.run("restore", good).stdout


def test_nothing_of_an_erased_person_is_left_and_the_chain_still_verifies(original):
    workspace = original.folder / "person.yaml"
    workspace.write_text("users: [{username: quixote, email: quixote@example.com, groups: [support]}]\n")
    original.run("apply", workspace)
    with original.api("quixote") as api:
        conversation = api.post("conversations/", json={"agent": "desk"}).json()["id"]
        run = api.post(f"conversations/{conversation}/messages/", json={"text": "Who was Dulcinea?"}).json()["run"]
        wait_for(lambda: api.get(f"runs/{run}/").json()["status"] != "running")
        action = api.post("actions/", json={**REFUND, "arguments": {**REFUND["arguments"], "amount_cents": 211}}).json()
        assert "unfinished actions" in original.run("erase", "quixote", "--yes", check=False).stderr
        carry_out(original, api, action)
        assert tables_that_mention(original, "quixote") and tables_that_mention(original, "dulcinea")
        original.run("erase", "quixote", "--yes")
        assert api.get("actions/").status_code == 401
    assert tables_that_mention(original, "quixote") | tables_that_mention(original, "dulcinea") == set()
    assert "intact" in original.run("audit", "verify").stdout

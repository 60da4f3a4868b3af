"""The database in DATABASE_URL is told nothing until its certificate has been checked, unless it is on this machine."""

import re

import pytest
from ruamel.yaml import YAML

from agentdesk.core.errors import Unavailable
from agentdesk.stack import backing
from agentdesk.stack.backup import clients
from tests.connectors.test_sql_tls import agree_to_tls
from tests.support import tls
from tests.support.stack import CHECKOUT

# Short for 127.0.0.1, in a spelling that is not known as this machine's.
ELSEWHERE = "127.1"


@pytest.fixture
def certificate(tmp_path):
    return tls.certificate(tmp_path / "server.pem", ELSEWHERE)


@pytest.mark.parametrize(
    ("command", "query", "is_told"),
    [
        ("migrate", "", False),
        ("up --port 0", "", False),
        ("migrate", "?sslrootcert={}", True),
        ("migrate", "?sslmode=require", True),
    ],
)
def test_a_command_checks_the_certificate_or_names_the_way_out(idle, certificate, command, query, is_told):
    with tls.listening(certificate, greet=agree_to_tls) as (port, heard):
        idle.env["DATABASE_URL"] = f"postgresql://me:hush@{ELSEWHERE}:{port}/desk{query.format(certificate)}"
        [line] = idle.run(*command.split(), check=False).stderr.splitlines()
    assert (bool(heard), "sslrootcert=" in line, "sslmode=prefer" in line) == (is_told, not is_told, not is_told)
    assert "hush" not in line


@pytest.mark.parametrize("is_trusted", [False, True])
@pytest.mark.parametrize("name", ["pg_dump", "pg_restore"])
def test_backup_and_restore_check_it_too(settings, tmp_path, monkeypatch, certificate, name, is_trusted):
    program = clients._find(name, settings.DATABASE_URL, settings.HOME, print)
    monkeypatch.setattr(clients, "_find", lambda *_: program)
    dump = tmp_path / "dump"
    empty = ["--format=custom", "--exclude-schema=*", "--file", dump]
    if name == "pg_restore":
        with monkeypatch.context() as patch:
            patch.setattr(clients, "_find", lambda *_: program.with_name("pg_dump"))
            clients.run("pg_dump", *empty, database_url=settings.DATABASE_URL, home=settings.HOME, report=print)
    if is_trusted:
        monkeypatch.setenv("PGSSLROOTCERT", str(certificate))
    with tls.listening(certificate, greet=agree_to_tls) as (port, heard), pytest.raises(Unavailable):
        url = f"postgresql://me:hush@{ELSEWHERE}:{port}/desk"
        clients.run(name, *(empty if name == "pg_dump" else [dump]), database_url=url, home=tmp_path, report=print)
    assert bool(heard) == is_trusted


def test_compose_says_that_its_own_database_has_no_certificate():
    url = YAML(typ="safe").load(CHECKOUT / "compose.yaml")["x-app"]["environment"]["DATABASE_URL"]
    assert backing.database_options(re.sub(r"\$\{.*?\}", "hush", url))["sslmode"] == "prefer"

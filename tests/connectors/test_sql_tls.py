"""A database is told nothing until its certificate has been checked."""

import pytest

from agentdesk.core import database_tls
from connectors.drivers import sql
from connectors.health import check_connection
from tests.connectors.peers import connect
from tests.support import tls


def agree_to_tls(plain):
    while plain.recv(8).endswith(b"\x30"):  # The request for Kerberos, which may come first.
        plain.sendall(b"N")
    plain.sendall(b"S")


@pytest.mark.parametrize(
    ("named", "is_trusted", "is_told"), [("localhost", True, True), ("localhost", False, False), ("other", True, False)]
)
@pytest.mark.parametrize("query", ["?sslmode=require", ""])
def test_the_chain_and_the_name_are_checked(db, tmp_path, monkeypatch, query, named, is_trusted, is_told):
    certificate = tls.certificate(tmp_path / "server.pem", named)
    if is_trusted:
        monkeypatch.setenv("PGSSLROOTCERT", str(certificate))
    if not query:
        monkeypatch.setattr(database_tls, "_is_local", lambda host: False)
    with tls.listening(certificate, greet=agree_to_tls) as (port, heard):
        connector = connect(kind="sql", url=f"postgresql://ann:a-password@localhost:{port}/bank{query}")
        check_connection(connector=connector, user=None)
    assert bool(heard) == is_told
    assert ("certificate" in connector.health_detail) != is_told


@pytest.mark.parametrize(
    ("options", "mode"),
    [
        ({"host": "db.example"}, "verify-full"),
        ({"host": "localhost,10.0.0.5"}, "verify-full"),
        ({"host": "localhost", "hostaddr": "10.0.0.5"}, "verify-full"),
        ({"host": "db.example", "sslmode": "disable"}, "disable"),
        ({"host": "127.0.0.1"}, None),
        ({"host": "/run/postgresql"}, None),
        ({}, None),
    ],
)
def test_only_this_machine_or_a_url_that_says_so_goes_without(options, mode):
    assert sql._verified(options).get("sslmode") == mode

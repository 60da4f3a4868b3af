import uuid
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from django.db import connection
from psycopg.conninfo import make_conninfo

from agentdesk.core.errors import InvalidInput
from connectors import calls, statements
from connectors.health import check_connection
from connectors.outcomes import CallFailed, Cause
from tests.connectors.peers import connect, make_tool, run
from tests.support.stack import free_port

PAY = "UPDATE accounts SET balance = balance - :amount WHERE id = :id"


@pytest.fixture
def url(db):
    known = {name: connection.settings_dict[name.upper()] for name in ("host", "port", "user", "password")}
    schema = f"bank_{uuid.uuid4().hex}"
    given = {name: value for name, value in known.items() if value}
    url = make_conninfo(**given, dbname=connection.settings_dict["NAME"], options=f"-c search_path={schema}")
    with psycopg.connect(url, autocommit=True) as bank:
        bank.execute(f"""
            CREATE SCHEMA {schema};
            CREATE TABLE accounts (id int PRIMARY KEY, name text, balance numeric CHECK (balance >= 0));
            INSERT INTO accounts VALUES (1, 'Ann', 100.50), (2, 'O''Neil', 20);
            CREATE FUNCTION empty_all() RETURNS void LANGUAGE sql AS 'UPDATE accounts SET balance = 0';
        """)
        yield url
        bank.execute(f"DROP SCHEMA {schema} CASCADE")


@pytest.fixture
def bank(url):
    return connect(kind="sql", url=url)


def balances(url):
    with psycopg.connect(url) as own:
        return [float(row[0]) for row in own.execute("SELECT balance FROM accounts ORDER BY id")]


def cause_of(tool, arguments=None, **variables):
    with pytest.raises(CallFailed) as caught:
        run(tool, arguments, **variables)
    return caught.value.cause


def test_arguments_are_bound_and_stay_data(bank):
    tool = make_tool(bank, {"statement": "SELECT id, balance FROM accounts WHERE name = :name;", "one": True})
    assert run(tool, {"name": "O'Neil"}).body == {"id": 2, "balance": 20.0}
    assert cause_of(tool, {"name": "' OR ''='"}) is Cause.NOT_FOUND


def test_colons_in_text_comments_and_casts_are_not_parameters():
    text = "SELECT ':a', $x$ :b $x$, E'\\' :c', \":d\", :e::int, '5%' /* :f */, :e -- :g"
    assert statements.numbered(text) == (text.replace(":e", "$1"), ["e"])


def test_a_long_result_is_cut_and_says_so(bank):
    reply = run(make_tool(bank, {"statement": "SELECT generate_series(1, 1000000000) AS n", "max_rows": 2}))
    assert (reply.body, reply.truncated) == ([{"n": 1}, {"n": 2}], True)


@pytest.mark.parametrize(
    "statement", ["SELECT empty_all()", "WITH gone AS (DELETE FROM accounts RETURNING 1) SELECT 1"]
)
def test_a_read_cannot_write(bank, url, statement):
    assert cause_of(make_tool(bank, {"statement": statement})) is Cause.REFUSED
    assert balances(url) == [100.5, 20]


@pytest.mark.parametrize("statement", [PAY, "SELECT 1; DELETE FROM accounts", "COMMIT", "SELECT {id}"])
def test_a_read_that_is_plainly_wrong_does_not_load(bank, statement):
    with pytest.raises(InvalidInput):
        make_tool(bank, {"statement": statement})


def test_a_write_commits_only_with_the_expected_row_count(bank, url):
    pay = make_tool(bank, {"statement": f"{PAY} RETURNING balance"}, risk="high_stakes")
    everyone = make_tool(bank, {"statement": "UPDATE accounts SET balance = 0"}, risk="high_stakes")
    assert run(pay, {"id": 1, "amount": 0.5}).body == {"count": 1, "rows": [{"balance": 100.0}]}
    refused = [cause_of(everyone), cause_of(pay, {"id": 9, "amount": 1}), cause_of(pay, {"id": 2, "amount": 21})]
    assert (refused, balances(url)) == ([Cause.REFUSED] * 3, [100, 20])


def test_of_racing_writes_on_one_state_exactly_one_passes_its_check(bank, url):
    check = "SELECT 1 FROM accounts WHERE id = :id AND balance = :seen FOR UPDATE"
    call = {"statement": PAY, "check": check, "values": {"seen": "state.account.balance"}}
    tool = make_tool(bank, call, risk="high_stakes")
    bank.health = "healthy"
    with ThreadPoolExecutor(6) as threads:
        attempts = [
            threads.submit(run, tool, {"id": 2, "amount": 1}, state={"account": {"balance": 20}}) for _ in "123456"
        ]
    assert [attempt.exception().cause for attempt in attempts if attempt.exception()] == [Cause.PRECONDITION] * 5
    assert calls.is_conditional(tool) and balances(url) == [100.5, 19]


def test_a_write_that_runs_out_of_time_has_certainly_not_happened(bank, url):
    bank.timeout_seconds = 0.5
    tool = make_tool(bank, {"statement": f"{PAY} AND pg_sleep(20) IS NOT NULL"}, risk="high_stakes")
    assert cause_of(tool, {"id": 1, "amount": 1}) is Cause.UNAVAILABLE
    assert balances(url) == [100.5, 20]


def test_a_connection_lost_in_the_commit_is_uncertain(bank, url):
    with psycopg.connect(url) as own:
        own.execute("""
            CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NULL; END';
            CREATE CONSTRAINT TRIGGER late AFTER UPDATE ON accounts INITIALLY DEFERRED
                FOR EACH ROW EXECUTE FUNCTION hang_up();
        """)
    assert cause_of(make_tool(bank, {"statement": PAY}, risk="high_stakes"), {"id": 1, "amount": 1}) is Cause.UNCERTAIN


@pytest.mark.parametrize(
    ("address", "from_web", "words"),
    [
        ("postgresql://ann:a-password@127.0.0.1:PORT/bank", False, "not answering"),
        ("postgresql://ann:a-password@127.0.0.1:PORT/bank", True, "internal address"),
        ("postgresql://ann:a-password@127.0.0.1:PORT/bank?sslkey=key.pem", True, "no option but sslmode"),
        ("a-password", False, "must look like"),
    ],
)
def test_the_connection_test_names_the_fault_and_not_the_password(db, address, from_web, words):
    connector = connect(kind="sql", url=address.replace("PORT", str(free_port())), from_web=from_web)
    check_connection(connector=connector, user=None)
    assert words in connector.health_detail and "a-password" not in connector.health_detail


def test_a_long_numeric_keeps_every_digit(bank):
    statement = """SELECT 123456789012345678901::numeric AS id, 0.12345678901234567890123 AS rate, 100.50 AS short,
        '[0.12345678901234567890123]'::jsonb AS inside"""
    row = run(make_tool(bank, {"statement": statement, "one": True})).body
    rate = "0.12345678901234567890123"
    assert row == {"id": 123456789012345678901, "rate": rate, "short": 100.5, "inside": [rate]}

import pytest

from connectors import functions
from connectors.arguments import validate
from connectors.importing.catalogue import import_tools, read_catalogue
from connectors.outcomes import CallFailed, Cause
from tests.connectors.peers import connect, make_tool, run

PACKAGE = '''
import time
from datetime import date, timedelta

from connectors.functions import Context
from connectors.outcomes import CallFailed, Cause

def book(start: date, context: Context, days: int = 1) -> dict:
    """Book leave."""
    until = start + timedelta(days)
    return {"until": until, "by": context.username, "key": context.key, "echo": context.secrets["key"]}

def misbehave(how: str) -> None:
    if how == "refuse":
        raise CallFailed("No days are left.", cause=Cause.REFUSED)
    time.sleep(2) if how == "hang" else 1 / 0

def untyped(value): ...
'''


@pytest.fixture
def installed(db, tmp_path, monkeypatch):
    (tmp_path / "leave_tools.py").write_text(PACKAGE)
    (information := tmp_path / "leave_tools-1.dist-info").mkdir()
    (information / "METADATA").write_text("Name: leave-tools\nVersion: 1\n")
    entries = "".join(f"{name} = leave_tools:{name}\n" for name in ("book", "misbehave", "untyped"))
    (information / "entry_points.txt").write_text(f"[agentdesk.tools]\n{entries}")
    monkeypatch.syspath_prepend(tmp_path)
    functions.load.cache_clear()
    return connect(kind="python", secrets={"key": "a-secret-key"})


def test_a_typed_function_becomes_a_tool(installed, requester):
    refusals = {offer.id: offer.refusal for offer in read_catalogue(connector=installed, user=None)}
    assert refusals == {
        "book": "",
        "misbehave": "",
        "untyped": "The parameter 'value' of untyped needs a type annotation.",
    }
    [tool] = import_tools(connector=installed, chosen=["book"], actor=None)
    reply = run(tool, validate(tool, {"start": "2026-03-31"}), user=requester)
    assert (tool.description, list(tool.parameters["properties"])) == ("Book leave.", ["start", "days"])
    assert reply.body == {"until": "2026-04-01", "by": "requester", "key": "key-1", "echo": "[secret]"}


@pytest.mark.parametrize(
    ("function", "how", "cause"),
    [
        ("misbehave", "refuse", Cause.REFUSED),
        ("misbehave", "crash", Cause.UNCERTAIN),
        ("misbehave", "hang", Cause.UNCERTAIN),
        ("misbehave", 5, Cause.REFUSED),
        ("leave_tools:book", "not registered", Cause.REFUSED),
    ],
)
def test_only_the_function_can_say_that_nothing_happened(installed, function, how, cause):
    installed.timeout_seconds = 0.5 if how == "hang" else 10
    with pytest.raises(CallFailed) as caught:
        run(make_tool(installed, {"function": function}, risk="high_stakes"), {"how": how})
    assert caught.value.cause is cause

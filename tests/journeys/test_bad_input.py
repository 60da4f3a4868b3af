"""Bad input to a running demo gets a clear message, and changes nothing."""

import socket

import pytest

from tests.support.stack import Stack

REFUND = {"order_id": "ORD-3036", "amount_cents": 100}


@pytest.fixture(scope="module")
def refund(demo_stack):
    with demo_stack.api("requester") as api:
        yield lambda arguments, tool="refund_order": api.post(
            "actions/", json={"agent": "desk", "tool": tool, "arguments": arguments}
        )


@pytest.fixture(autouse=True)
def _nothing_changes(store):
    before = store.get("/orders/ORD-3036").json()
    yield
    assert store.get("/orders/ORD-3036").json() == before


@pytest.fixture
def apply(demo_stack, tmp_path):
    def run(text):
        (tmp_path / "workspace.yaml").write_text(text)
        return demo_stack.run("apply", tmp_path / "workspace.yaml", check=False)

    return run


@pytest.mark.integration
def test_a_broken_workspace_file(demo_stack, apply):
    done = apply(
        "groups: [never]\nrules:\n  - name: typo\n    tool: refund_order\n    when: args.amount > 5\n    effect: deny\n"
    )

    assert done.returncode == 1
    assert "line 5" in done.stderr
    assert "amount_cents" in done.stderr
    assert "Traceback" not in done.stderr
    assert "name: typo" not in demo_stack.run("export").stdout


@pytest.mark.parametrize(
    ("arguments", "tool", "named"),
    [
        ({**REFUND, "amount_cents": "a lot"}, "refund_order", "amount_cents"),
        ({**REFUND, "amount_cents": -5}, "refund_order", "amount_cents"),
        ({**REFUND, "order_id": "ORD-3036/refunds"}, "refund_order", "order_id"),
        ({"amount_cents": 100}, "refund_order", "order_id"),
        (REFUND, "refund_everything", "refund_everything"),
    ],
)
def test_wrong_arguments(refund, arguments, tool, named):
    reply = refund(arguments, tool)

    assert reply.status_code == 400
    assert named in reply.json()["detail"]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({**REFUND, "order_id": "ORD-9999"}, "There is no order ORD-9999."),
        ({**REFUND, "amount_cents": 900000}, "The refund is more than what is left on the order."),
    ],
)
def test_an_unknown_order_or_too_much_money(refund, arguments, reason):
    action = refund(arguments).json()

    assert (action["status"], action["reasons"]) == ("denied", [reason])


@pytest.mark.integration
def test_a_store_that_is_down(refund, apply):
    """A killed store would be restarted at once, so the connector is pointed at a port that takes no calls."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        apply(
            f"connectors: [{{name: store, base_url: 'http://127.0.0.1:{closed.getsockname()[1]}'}}]"
        ).check_returncode()
        try:
            action = refund(REFUND).json()
        finally:
            apply("connectors: [{name: store, base_url: {env: AGENTDESK_DEMO_STORE_URL}}]").check_returncode()

    assert action["status"] == "denied"
    assert "get_order could not be read" in action["reasons"][0]


def test_a_busy_port(demo_stack):
    second = Stack()
    done = second.run("up", "--demo", "--port", demo_stack.port, check=False)
    second.close()

    assert done.returncode == 1
    assert str(demo_stack.port) in done.stderr
    assert demo_stack.is_healthy()

import pytest

from agentdesk.core.errors import InvalidInput
from agentdesk.core.models import AuditPayload
from connectors import calls, outbound
from connectors.models import Connector, Tool
from connectors.outbound.addresses import is_allowed
from connectors.outcomes import CallFailed
from connectors.records import RecordTypeSpec, check_record_type, save_record_type
from connectors.specs import describe_connector, differs, parse_connector
from tests.connectors.peers import connect, make_tool, run

READ = {"method": "GET", "path": "/"}


def test_a_secret_is_encrypted_hidden_and_kept_when_saved_again(db, peer):
    described = describe_connector(connect(base_url=peer.url, auth={"bearer": "the-first-secret"}))
    assert described["auth"] == {"bearer": {"stored": True}}
    connector = connect(**{**described, "timeout_seconds": 3})
    assert "the-first-secret" not in str([*Connector.objects.values(), *AuditPayload.objects.values()])
    run(make_tool(connector, READ))
    assert peer.received[0].headers["Authorization"] == "Bearer the-first-secret"
    assert not differs(connector, parse_connector(describe_connector(connector)))
    assert differs(connector, parse_connector({**describe_connector(connector), "auth": {"bearer": "another"}}))


def test_an_environment_variable_is_read_at_each_call(db, peer, monkeypatch):
    tool = make_tool(connect(base_url={"env": "SHOP_URL"}, auth={"bearer": {"env": "SHOP_TOKEN"}}), READ)
    monkeypatch.setenv("SHOP_URL", "shop")
    with pytest.raises(CallFailed, match="not an http or https address"):
        run(tool)
    monkeypatch.setenv("SHOP_URL", peer.url)
    with pytest.raises(CallFailed, match="has no SHOP_TOKEN"):
        run(tool)
    monkeypatch.setenv("SHOP_TOKEN", "one")
    before = calls.fingerprint(tool, user=None)
    monkeypatch.setenv("SHOP_TOKEN", "two")
    run(tool)
    after = calls.fingerprint(tool, user=None)
    assert [key for key in before if before[key] != after[key]] == ["credential"]
    assert (peer.received[0].headers["Authorization"], after["destination"]["address"]) == ("Bearer two", peer.url)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"kind": "ftp"}, "must be one of"),
        ({"base_url": "shop.example"}, "must look like"),
        ({"base_url": "https://ann:hunter22@shop.example"}, "user name or a password"),
        ({"base_url": "https://shop.example", "auth": {"bearer": ["hunter22"]}}, "as text"),
        ({"base_url": "https://shop.example", "auth": {"bearer": "hunter22", "personal_token": {}}}, "exactly one"),
        ({"base_url": "https://shop.example", "headers": {"Authorization": "hunter22"}}, "under `auth`"),
        ({"kind": "MCP"}, "either `url` or `command`"),
    ],
)
def test_a_wrong_spec_is_named_without_its_secrets(spec, words):
    with pytest.raises(InvalidInput, match=words) as refusal:
        parse_connector({"name": "shop", **spec})
    assert "hunter22" not in str(refusal.value)


def test_a_web_form_cannot_name_a_command_but_can_edit_the_rest(db):
    with pytest.raises(InvalidInput, match="command to run"):
        connect(kind="mcp", command="notes-server", from_web=True)
    described = describe_connector(connect(kind="mcp", command="notes-server", environment={"TOKEN": "x"}))
    assert connect(**{**described, "timeout_seconds": 3}, from_web=True).timeout_seconds == 3
    for change in ({"args": ["--other"]}, {"environment": {"TOKEN": "y"}}):
        with pytest.raises(InvalidInput, match="command to run"):
            connect(**{**described, **change}, from_web=True)


@pytest.mark.parametrize(("secret", "words"), [("saved-secret", "again"), ({"env": "SHOP_TOKEN"}, "environment")])
def test_a_web_form_cannot_send_the_operators_secret_elsewhere(db, peer, other_peer, settings, secret, words):
    settings.OUTBOUND_ALLOW = [other_peer.address]
    described = describe_connector(connect(base_url=peer.url, auth={"bearer": secret}))
    assert not connect(**{**described, "base_url": f"{peer.url}/v2"}, from_web=True).from_web
    with pytest.raises(InvalidInput, match=words):
        connect(**{**described, "base_url": other_peer.url}, from_web=True)


def test_an_internal_address_from_a_form_needs_the_operators_leave_at_every_call(db, peer, settings):
    with pytest.raises(InvalidInput, match="internal address"):
        connect(base_url=peer.url, from_web=True)
    settings.OUTBOUND_ALLOW = [peer.address]
    tool = make_tool(connect(base_url=peer.url, from_web=True), {"method": "POST", "path": "/"}, risk="reversible")
    run(tool)
    settings.OUTBOUND_ALLOW = []
    with pytest.raises(CallFailed, match="internal address"):
        run(tool)
    with pytest.raises(CallFailed, match="internal address"):
        outbound.fetch("GET", f"http://localhost:{peer.server_port}", trusted=False)
    assert len(peer.received) == 1


def test_which_addresses_count_as_internal(settings):
    settings.OUTBOUND_ALLOW = ["10.2.0.0/16", "wiki.corp:8080"]
    internal = ["127.0.0.1", "10.3.0.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1", "::1", "fd00::1"]
    internal += ["::ffff:10.3.0.1", "64:ff9b::a03:1", "2002:a03:1::"]
    assert [address for address in internal if is_allowed(address, host="wiki.corp", port=80)] == []
    assert all(is_allowed(address, host="x", port=80) for address in ("93.184.216.34", "10.2.3.4", "2606:4700::1"))
    assert is_allowed("10.3.0.1", host="Wiki.corp", port=8080)


def test_a_map_must_fit_its_record_type(db):
    tool = Tool(record_type="employee", call={"map": {"manger": "result.boss"}})
    with pytest.raises(InvalidInput, match="no record type `employee`"):
        check_record_type(tool)
    save_record_type(spec=RecordTypeSpec(name="employee", fields=["id", "manager"]), actor=None)
    with pytest.raises(InvalidInput, match="Did you mean `manager`"):
        check_record_type(tool)

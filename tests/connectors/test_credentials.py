import logging
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx2
import pytest
from django.db import connections
from django.utils import timezone

from agentdesk.core import access
from agentdesk.core.models import AuditPayload
from connectors import calls
from connectors.models import Connection
from connectors.outcomes import CallFailed, Cause
from tests.connectors import installed
from tests.connectors.peers import connect, make_tool, prepare, run
from tests.connectors.provider import Provider
from tests.support.stack import free_port

READ = {"method": "GET", "path": "/me"}
WRITE = {"method": "POST", "path": "/me"}


@pytest.mark.parametrize(
    ("auth", "header", "sent"),
    [
        ({"bearer": "top-secret"}, "Authorization", "Bearer top-secret"),
        ({"api_key": {"header": "X-Key", "prefix": "Key", "value": "top-secret"}}, "X-Key", "Key top-secret"),
        ({"basic": {"username": "ann", "password": "top-secret"}}, "Authorization", "Basic YW5uOnRvcC1zZWNyZXQ="),
    ],
)
def test_a_credential_is_sent_and_is_in_nothing_that_is_kept(db, peer, caplog, auth, header, sent):
    caplog.set_level(logging.INFO)
    tool = make_tool(connect(base_url=peer.url, auth=auth), WRITE, risk="reversible")
    peer.answer = lambda request: (400, {"you sent": request.headers[header]})
    with pytest.raises(CallFailed) as caught:
        run(tool)
    assert peer.received[0].headers[header] == sent
    kept = [caught.value, caught.value.reply, prepare(tool), calls.fingerprint(tool, user=None), caplog.text]
    assert sent.split()[1] not in repr([*kept, *AuditPayload.objects.values()])


def test_a_key_in_the_query_cannot_be_replaced_by_an_argument(db, peer):
    tool = make_tool(connect(base_url=peer.url, auth={"api_key": {"query": "key", "value": "top/secret"}}), READ)
    peer.answer = lambda request: (200, {"self": request.target})
    assert run(tool, {"key": "mine", "q": "a b"}).body == {"self": "/me?q=a%20b&key=[secret]"}
    assert peer.received[0].query == {"q": ["a b"], "key": ["top/secret"]}


def test_a_client_token_is_reused_and_renewed_without_resending_a_write(db, peer):
    provider = Provider(peer)
    connector = connect(base_url=peer.url, auth={"client_credentials": provider.client})
    read, write = make_tool(connector, READ), make_tool(connector, WRITE, risk="reversible")
    assert [run(read).body, run(write).body] == [{"number": 1, "echo": "[secret]"}] * 2
    provider.access.clear()
    assert run(read).body["number"] == 2
    provider.access.clear()
    with pytest.raises(CallFailed) as caught:
        run(write)
    assert (caught.value.cause, run(write).body["number"]) == (Cause.UNAVAILABLE, 3)
    assert peer.received[0].form["scope"] == ["a b"]


def test_a_token_endpoint_that_hangs_up_leaves_no_doubt_about_the_write(db, peer, other_peer):
    other_peer.always(lambda connection: None)
    client = {"token_url": other_peer.url, "client_id": "desk", "client_secret": "x"}
    with pytest.raises(CallFailed) as caught:
        run(make_tool(connect(base_url=peer.url, auth={"client_credentials": client}), WRITE, risk="reversible"))
    assert (caught.value.cause, peer.received) == (Cause.UNAVAILABLE, [])


@pytest.fixture
def provider(peer):
    return Provider(peer)


@pytest.fixture
def own_read(provider, requester, client):
    auth = {"oauth": {**provider.client, "authorize_url": f"{provider.url}/authorize"}}
    tool = make_tool(connect(base_url=provider.url, auth=auth), READ)
    access.set_grants("use_tool", tool, users=[requester])
    client.force_login(requester)
    return tool


def way_back(client, tool, method="GET", **form):
    """Go to the provider, and return the address to which it sends the browser back."""
    there = client.get(f"/connections/{tool.connector_id}/sign-in/").url
    back = urlsplit(httpx2.request(method, there, data=form or None, trust_env=False).headers["Location"])
    return f"{back.path}?{back.query}"


def cause_of(tool, user):
    with pytest.raises(CallFailed) as caught:
        run(tool, user=user)
    return caught.value.cause


def test_each_person_acts_under_their_own_sign_in(client, peer, own_read, requester, outsider):
    assert (cause_of(own_read, requester), peer.received) == (Cause.NOT_CONNECTED, [])
    client.get(way_back(client, own_read))
    assert run(own_read, user=requester).body == {"number": 1, "echo": "[secret]"}
    assert cause_of(own_read, outsider) is Cause.NOT_CONNECTED
    assert "access-token" not in repr([*Connection.objects.values(), client.get("/connections/").content])
    client.post(f"/connections/{own_read.connector_id}/disconnect/")
    assert cause_of(own_read, requester) is Cause.NOT_CONNECTED


def test_a_sign_in_counts_only_once_and_only_in_the_browser_that_began_it(client, own_read, outsider):
    first, second = way_back(client, own_read), way_back(client, own_read)
    assert [client.get(first).status_code, client.get(second).status_code] == [400, 400]
    assert not Connection.objects.exists()
    client.force_login(outsider)
    assert client.get(f"/connections/{own_read.connector_id}/sign-in/").status_code == 404


def test_a_refresh_keeps_the_identity_and_another_sign_in_does_not(client, provider, own_read, requester):
    def identity():
        return calls.fingerprint(own_read, user=requester)["credential"]

    client.get(way_back(client, own_read))
    first = identity()
    provider.access.clear()
    assert (run(own_read, user=requester).body["number"], identity()) == (2, first)
    client.get(way_back(client, own_read))
    assert identity() != first


def test_someone_whose_sign_in_was_revoked_is_asked_to_connect_again(client, provider, own_read, requester):
    client.get(way_back(client, own_read))
    provider.access.clear()
    provider.refresh.clear()
    assert (cause_of(own_read, requester), Connection.objects.exists()) == (Cause.NOT_CONNECTED, False)


@pytest.mark.django_db(transaction=True)
def test_calls_that_race_spend_the_refresh_token_once(client, provider, own_read, requester):
    def call():
        try:
            return run(own_read, user=requester).body["number"]
        finally:
            connections.close_all()

    client.get(way_back(client, own_read))
    Connection.objects.update(expires_at=timezone.now())
    with ThreadPoolExecutor(6) as threads:
        numbers = [attempt.result() for attempt in [threads.submit(call) for _ in range(6)]]
    assert (numbers, provider.grants) == ([2] * 6, ["authorization_code", "refresh_token"])


def test_peoples_tokens_do_not_follow_a_connector_to_another_host(client, peer, other_peer, admin):
    connector = connect(base_url=peer.url, auth={"personal_token": {"prefix": "token"}})
    client.force_login(admin)
    client.post(f"/connections/{connector.pk}/token/", {"token": " my-own-token\n"})
    tool = make_tool(connect(base_url=f"{peer.url}/v2", auth={"personal_token": {"prefix": "token"}}), READ)
    run(tool, user=admin)
    assert peer.received[0].headers["Authorization"] == "token my-own-token"
    tool.connector = connect(base_url=other_peer.url, auth={"personal_token": {}})
    assert (cause_of(tool, admin), other_peer.received) == (Cause.NOT_CONNECTED, [])


@pytest.mark.integration
def test_sign_in_and_refresh_against_an_independent_provider(client, admin):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [installed.python_program("oidc-provider-mock"), "--port", port]
    with installed.running(command, f"{url}/.well-known/openid-configuration"):
        places = {"authorize_url": f"{url}/oauth2/authorize", "token_url": f"{url}/oauth2/token"}
        auth = {"oauth": {**places, "client_id": "desk", "client_secret": "a secret", "scopes": ["openid", "email"]}}
        tool = make_tool(connect(base_url=url, auth=auth), {"method": "GET", "path": "/userinfo"})
        client.force_login(admin)
        client.get(way_back(client, tool, "POST", sub="ann@example.com"))
        assert run(tool, user=admin).body["sub"] == "ann@example.com"
        Connection.objects.update(expires_at=timezone.now())
        assert run(tool, user=admin).body["sub"] == "ann@example.com"
        assert Connection.objects.get().expires_at > timezone.now()

import asyncio

import httpx2
import pytest

from agentdesk.stack import limits


async def read_everything(scope, receive, send):
    while (message := await receive()).get("more_body"):
        pass
    if message["type"] != "http.disconnect":
        await send({"type": "http.response.start", "status": 200, "headers": []})
        await send({"type": "http.response.body", "body": b""})


@pytest.fixture
def post(settings, monkeypatch):
    settings.REQUESTS_PER_MINUTE, settings.DATA_UPLOAD_MAX_MEMORY_SIZE, settings.MAX_UPLOAD_BYTES = 2, 10, 1000
    transport = httpx2.ASGITransport(limits.Limits(read_everything))

    async def request(path, token, **options):
        async with httpx2.AsyncClient(transport=transport, headers={"Authorization": f"Bearer {token}"}) as client:
            return await client.post(f"http://desk{path}", **options)

    def post(path="/api/v1/search/", token="a", **options):
        return asyncio.run(request(path, token, **options))

    post.now = 6015
    monkeypatch.setattr(limits, "time", type("Clock", (), {"time": lambda: post.now}))
    return post


def test_a_caller_over_the_rate_waits_for_the_next_minute_alone(post):
    replies = [post() for _ in range(3)]
    assert [reply.status_code for reply in replies] == [200, 200, 429]
    assert replies[2].headers["Retry-After"] == "45" and "2 requests a minute" in replies[2].json()["detail"]
    assert post(token="b").status_code == post("/healthz").status_code == 200
    post.now += 45
    assert post().status_code == 200


def test_making_up_tokens_does_not_lift_the_limit(post):
    assert [post(token=number).status_code for number in range(11)] == [200] * 10 + [429]


def test_a_large_body_is_refused_whether_or_not_its_length_is_declared(post):
    async def chunks():
        for _ in range(3):
            yield b"12345"

    assert post(content=b"1" * 10).status_code == 200
    assert post(content=b"1" * 11).status_code == post(token="b", content=chunks()).status_code == 413


def test_only_an_upload_may_be_larger(post):
    upload = {"files": {"file": b"1" * 100}}
    assert (post(**upload).status_code, post(**upload, headers={"Cookie": "sessionid=1"}).status_code) == (413, 200)
    assert post("/api/v1/collections/a/uploads/", token="b", **upload).status_code == 200

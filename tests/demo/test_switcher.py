import pytest
from django.contrib.auth import get_user


@pytest.fixture(autouse=True)
def _demo(settings, make_user):
    settings.DEMO, settings.ALLOWED_HOSTS = True, ["127.0.0.1", "desk.example.com"]
    make_user("reviewer", attributes={"sample": True})
    make_user("admin", is_superuser=True)
    make_user("outsider", attributes={"sample": True})


def switch(client, account="reviewer", **request):
    """Who is signed in afterwards, and whether the sign-in page offered the switcher."""
    request = {"HTTP_HOST": "127.0.0.1", **request}
    is_offered = b"Sample accounts" in client.get("/accounts/login/", **request).content
    client.post("/demo/switch/", {"account": account}, **request)
    return get_user(client).get_username(), is_offered


def test_one_click_enters_a_sample_account(client):
    assert switch(client) == ("reviewer", True)


@pytest.mark.parametrize(
    "request_",
    [{"REMOTE_ADDR": "192.0.2.1"}, {"HTTP_HOST": "desk.example.com"}, {"HTTP_X_FORWARDED_FOR": "127.0.0.1"}],
)
def test_not_from_elsewhere(client, request_):
    assert switch(client, **request_) == ("", False)


def test_not_outside_the_demo(client, settings):
    settings.DEMO = False
    assert switch(client) == ("", False)


@pytest.mark.parametrize("account", ["admin", "outsider", "nobody", "\0"])
def test_only_the_sample_accounts(client, account):
    assert switch(client, account) == ("", True)


def test_not_by_following_a_link(client):
    assert client.get("/demo/switch/?account=reviewer", HTTP_HOST="127.0.0.1").status_code == 405

import pytest

from agentdesk.core.models import AuditEvent


@pytest.fixture
def sign_in(client, requester):
    def post(password="correct horse", *, username="requester", address="10.0.0.1", **more):
        return client.post(
            "/accounts/login/", {"username": username, "password": password, **more}, REMOTE_ADDR=address
        )

    return post


@pytest.fixture
def signed_in(client):
    return lambda: "_auth_user_id" in client.session


@pytest.fixture
def events(db):
    return lambda: list(AuditEvent.objects.order_by("pk").values_list("kind", flat=True))


@pytest.fixture
def age_session(client):
    def age():
        session = client.session
        session["signed_in_at"] -= 3600
        session.save()

    return age

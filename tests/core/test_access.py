from datetime import timedelta

import pytest
from django.contrib.auth.models import Permission
from django.utils import timezone

from agentdesk.core import access, encryption
from agentdesk.core.errors import InvalidInput, Unavailable
from agentdesk.core.models import ApiToken, User
from agentdesk.core.tokens import find_token, issue_token, revoke_token
from approvals.models import Agent


def test_checking_and_listing_agree_and_only_a_grant_counts(requester, outsider, admin, make_user):
    agent, direct, left = (
        Agent.objects.create(name="a"),
        make_user("direct"),
        make_user("left", "support", is_active=False),
    )
    Agent.objects.create(name="b")
    outsider.user_permissions.add(Permission.objects.get(codename="use_agent"))
    access.set_grants("use_agent", agent, groups=requester.groups.all(), users=[direct])
    for user, holds in [(requester, True), (direct, True), (outsider, False), (admin, False), (left, False)]:
        assert (agent.pk in access.granted_ids(user, "use_agent", Agent)) is holds
        assert list(access.permitted(user, "use_agent", Agent.objects.all())) == [agent] * holds
    assert set(access.holders("use_agent", agent)) == {requester, direct}
    assert requester.has_perm("approvals.use_agent", agent)


@pytest.mark.parametrize(
    "end",
    [
        lambda token: revoke_token(token=token, actor=None),
        lambda token: ApiToken.objects.update(expires_at=timezone.now() - timedelta(seconds=1)),
        lambda token: User.objects.update(is_active=False),
    ],
)
def test_a_token_is_stored_hashed_and_can_end(requester, end):
    secret = issue_token(user=requester, actor=None)
    assert secret not in str(ApiToken.objects.values().get())
    end(find_token(secret))
    assert find_token(secret) is None


def test_an_unknown_scope_is_refused(requester):
    with pytest.raises(InvalidInput, match="use, decide, admin"):
        issue_token(user=requester, actor=None, scopes=["use", "root"])


def test_an_older_key_still_decrypts(settings):
    stored, new_key = encryption.encrypt({"a": 1}), encryption.Fernet.generate_key().decode()
    settings.ENCRYPTION_KEYS = [new_key, *settings.ENCRYPTION_KEYS]
    assert encryption.decrypt(stored) == {"a": 1}
    settings.ENCRYPTION_KEYS = [new_key]
    with pytest.raises(Unavailable, match="key that this server does not have"):
        encryption.decrypt(stored)

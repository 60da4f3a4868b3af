from agentdesk.accounts import passwords, recovery
from agentdesk.core import access
from agentdesk.core.models import ApiToken
from agentdesk.core.tokens import find_token, issue_token
from approvals.models import Agent


def make(client, **fields):
    return client.post("/accounts/tokens/new/", {"name": "script", "scopes": ["use"], "days": 7, **fields})


def test_a_token_is_shown_once_expires_and_can_be_revoked(client, requester):
    client.force_login(requester)
    secret = make(client).context["secret"]
    token = find_token(secret)
    assert (token.scopes, round((token.expires_at - token.created_at).total_seconds() / 86400)) == (["use"], 7)
    listing = client.get("/accounts/tokens/").text
    assert "script" in listing and secret not in listing
    client.post(f"/accounts/tokens/{token.pk}/revoke/")
    assert find_token(secret) is None


def test_only_an_admin_makes_an_admin_token(client, requester, admin):
    for user in (requester, admin):
        client.force_login(user)
        make(client, scopes=["admin"])
    assert [token.user for token in ApiToken.objects.all()] == [admin]


def test_only_its_owner_and_admins_see_or_revoke_a_token(client, requester, outsider, admin):
    token = find_token(issue_token(user=requester, actor=None, name="nightly"))
    seen = []
    for user in (outsider, admin):
        client.force_login(user)
        listed = "nightly" in client.get("/accounts/tokens/").text
        seen.append((listed, client.post(f"/accounts/tokens/{token.pk}/revoke/").status_code))
    assert seen == [(False, 404), (True, 302)]


def test_a_token_can_be_bound_only_to_an_agent_that_one_may_use(client, requester):
    mine, other = Agent.objects.create(name="mine"), Agent.objects.create(name="other")
    access.set_grants("use_agent", mine, users=[requester])
    client.force_login(requester)
    for agent in (mine, other):
        make(client, agent=agent.pk)
    assert "cannot decide" in make(client, agent=mine.pk, scopes=["use", "decide"]).text
    assert [token.agent_id for token in ApiToken.objects.all()] == [mine.pk]


def test_after_a_restore_no_old_way_in_works_until_an_admin_resumes_a_token(client, requester, admin):
    secret, other = (issue_token(user=requester, actor=None) for _ in range(2))
    resume = f"/accounts/tokens/{find_token(secret).pk}/resume/"
    client.force_login(requester)
    link = passwords.link_tokens.make_token(requester)
    assert recovery.hold_after_restore(keep_tokens=False) == 2
    requester.refresh_from_db()
    assert (find_token(secret), passwords.link_tokens.check_token(requester, link)) == (None, False)
    assert client.get("/accounts/tokens/").status_code == 302
    for user, status in ((requester, 403), (admin, 302)):
        client.force_login(user)
        page = client.get("/accounts/tokens/").text
        assert ("suspended" in page, resume in page, client.post(resume).status_code) == (True, user == admin, status)
    assert (find_token(secret).user, find_token(other)) == (requester, None)

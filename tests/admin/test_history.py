"""An entry's history says what changed in plain words, and a group's says who came and went."""

import pytest
from django.contrib.auth.models import Group
from playwright.sync_api import expect

from agentdesk.accounts import provisioning
from agentdesk.accounts.erasure import erase_person
from agentdesk.core.models import User
from agentdesk.workspace.applying import apply_data
from tests.support.axe import check_page


def history(site, key, name):
    return site.text(site.client.get(site.url(key, name)), "history")


def test_a_group_shows_its_members_coming_and_going_by_every_way(site, settings):
    apply_data({"groups": ["legal"], "users": [{"username": "filed", "groups": ["legal"]}]})
    site.client.post("/admin/users/invite/", {"emails": "invited@example.com", "groups": ["legal"]})
    site.client.post(f"{site.url('groups', 'legal')}members/", {"remove": "filed"}, follow=True)
    settings.OIDC_GROUPS = [("lawyers", "legal")]
    provisioning.admit(claims={"iss": "https://id.example", "sub": "provided", "groups": ["lawyers"]})
    gone = User.objects.get(username="provided")
    before = history(site, "groups", "legal")
    erase_person(user=gone, actor=None)
    for author, change, member in [
        ("the operator", "added", "filed"),
        ("admin", "added", "invited@example.com"),
        ("admin", "removed", "filed"),
        ("single sign-on", "added", "provided"),
    ]:
        assert member in before.partition(f"Members {change} by {author}")[2].partition("Members")[0]
    after = history(site, "groups", "legal")
    assert "provided" not in after and after.count(f"erased-{gone.pk}") == 2


def test_a_default_is_said_and_a_list_shows_only_what_changed(site):
    apply_data({"groups": ["a", "b", "c"], "users": [{"username": "ada", "groups": ["a", "b"], "active": False}]})
    apply_data({"users": [{"username": "ada", "groups": ["b", "c"], "active": True, "first_name": "Sample"}]})
    said = history(site, "users", "ada")
    assert "Active no → yes" in said and "Groups a c " in said and "First name Sample" in said
    assert "none" not in said and "false" not in said


@pytest.mark.integration
def test_a_new_member_shows_in_the_history(chromium, transactional_db, admin, reviewer, outsider, page_as):
    page = page_as(admin)
    page.goto(f"/admin/groups/{Group.objects.get().pk}/")
    page.get_by_label("Person to add").select_option("outsider")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator("#history")).to_contain_text("Members added by admin")
    expect(page.locator("#history")).to_contain_text("outsider")
    check_page(page)

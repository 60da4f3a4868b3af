import re

import pytest
from playwright.sync_api import expect

from agentdesk.accounts import first_admin
from agentdesk.core.models import User
from tests.support.browser import sign_in
from tests.support.stack import PASSWORD, Stack

FORM = {"username": "ada", "password1": PASSWORD, "password2": PASSWORD}


def test_the_link_creates_one_admin(client, db):
    link = first_admin.link()
    assert client.post(link, FORM).status_code == 302
    assert client.post(link, {**FORM, "username": "eve"}).status_code == 404
    assert [(user.username, user.is_admin) for user in User.objects.all()] == [("ada", True)]


def test_a_new_link_ends_the_old_one(client, db):
    old, new = first_admin.link(), first_admin.link()
    assert [client.post(link, FORM).status_code for link in (old, new)] == [404, 302]


def test_a_changed_link_creates_nobody(client, db):
    assert client.post(first_admin.link().rstrip("/") + "x/", FORM).status_code == 404
    assert not User.objects.exists()


def test_a_weak_password_keeps_the_form(client, db):
    page = client.post(first_admin.link(), {**FORM, "password1": "short", "password2": "short"})
    assert "too short" in page.text and 'value="ada"' in page.text


@pytest.mark.integration
def test_the_printed_link_leads_to_an_admin_who_can_sign_in(open_page):
    with Stack() as stack:
        page = open_page(stack.url)
        page.goto(re.search(r"one-time link: (\S+)", stack.output)[1])
        page.get_by_label("Username").fill("ada")
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_label("Password confirmation").fill(PASSWORD)
        page.get_by_role("button", name="Create the admin").click()
        expect(page).to_have_url(re.compile("/admin/"))
        sign_in(open_page(stack.url), "ada")
        stack.stop()
        assert "one-time link" not in stack.start().output

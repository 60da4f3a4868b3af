"""Names and addresses sign in however they are capitalised, and never open someone else's account."""

import pytest
from playwright.sync_api import expect

from agentdesk.accounts import throttling
from tests.support import browser


@pytest.fixture
def opens(client, sign_in):
    def account(typed, password="correct horse"):
        client.logout()
        sign_in(password, username=typed)
        return client.get("/accounts/").wsgi_request.user.username

    return account


@pytest.mark.parametrize(
    ("username", "email", "typed"),
    [
        ("ada@example.com", "", "Ada@Example.COM"),
        ("Ada@Example.com", "", " ada@example.com "),
        ("ada", "Ada@example.com", "ADA@EXAMPLE.COM"),
        ("ada", "", "Ada"),
    ],
)
def test_any_letter_case_signs_in(make_user, opens, username, email, typed):
    make_user(username, email=email)
    assert opens(typed) == username


def test_accounts_that_differ_only_by_case_need_their_own_spelling(make_user, opens):
    make_user("ada@example.com"), make_user("Ada@example.com")
    assert [opens(each) for each in ("ada@example.com", "Ada@example.com", "ADA@example.com")] == [
        "ada@example.com",
        "Ada@example.com",
        "",
    ]


def test_a_shared_address_opens_nothing_and_a_username_comes_before_an_address(make_user, opens):
    make_user("one", email="desk@example.com"), make_user("two", email="desk@example.com")
    make_user("bo@example.com"), make_user("other", email="BO@example.com")
    assert (opens("desk@example.com"), opens("BO@example.com")) == ("", "bo@example.com")


def test_every_spelling_is_counted_together(make_user, sign_in):
    make_user("ada", email="ada@example.com")
    for typed in ("ada", "ADA", "ada@example.com", "Ada@example.com", "ADA@EXAMPLE.COM"):
        assert sign_in("wrong", username=typed).status_code == 200
    assert sign_in(username="aDa").status_code == 429


def test_signing_in_forgives_nothing_for_a_namesake(make_user, sign_in):
    make_user("ada"), make_user("Ada")
    for _ in range(throttling.PER_ACCOUNT_AND_ADDRESS):
        sign_in("wrong", username="Ada")
        assert sign_in(username="ada").status_code == 302
    assert sign_in(username="Ada").status_code == 429


@pytest.mark.integration
def test_a_phone_that_capitalises_the_address(chromium, transactional_db, make_user, open_page, live_server):
    make_user("ada@example.com", email="ada@example.com")
    page = open_page(live_server.url)
    page.route("**/events/", lambda route: route.fulfill(status=204))
    browser.sign_in(page, "Ada@example.com", "correct horse")
    expect(page.get_by_title("Your account")).to_contain_text("ada@example.com")

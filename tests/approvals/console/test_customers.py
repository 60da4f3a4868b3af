"""Staff see who a customer is, and never take one for a colleague."""

import lxml.html
import pytest
from django.test import Client

from agentdesk.core.tokens import issue_token
from tests.approvals.console.pages import page_of, signed_in


@pytest.fixture
def action(desk, shop):
    customer = shop.customer("CUS-7", name="<b>Reviewer</b>\u202e", email="boss@company.example")
    return desk.refund(user=customer.user, channel="chat")


def text(user, url):
    return " ".join(
        lxml.html.fromstring(signed_in(user).get(url).text).get_element_by_id("main").text_content().split()
    )


def test_the_review_page_says_where_they_came_from(desk, action):
    page = text(desk.reviewer, page_of(action))
    assert "<b>Reviewer</b> (customer) asked" in page
    assert "A customer, through Site · Signed in there as CUS-7 · boss@company.example Email not verified" in page
    assert 'class="avatar outside"' in signed_in(desk.reviewer).get("/review/").text


def test_their_requests_are_found_by_who_they_are(desk, shop, action):
    other = desk.refund(order_id="ORD-2", user=shop.customer("CUS-8").user, channel="chat")
    for word in ("CUS-7", "reviewer", "Boss@company.example", action.requester.username):
        found = signed_in(desk.reviewer).get("/review/history/", {"q": word}).text
        assert str(action.pk) in found and str(other.pk) not in found, word


def test_the_audit_search_and_its_export_take_a_customer(admin, action):
    page = text(admin, f"/traces/?person={action.requester.username}")
    assert "<b>Reviewer</b> (customer)" in page and "Nobody has this username" not in page
    assert signed_in(admin).get("/traces/export.csv", {"person": action.requester.username}).status_code == 200
    for url in ("/traces/dashboard/", f"/traces/actions/{action.pk}/"):
        assert signed_in(admin).get(url).status_code == 200


def test_the_api_tells_staff_the_same(desk, action):
    client = Client(headers={"Authorization": f"Bearer {issue_token(user=desk.reviewer, actor=None)}"})
    customer = client.get(f"/api/v1/actions/{action.pk}/").json()["customer"]
    assert [customer[key] for key in ("embed", "sub", "unverified_email")] == ["site", "CUS-7", "boss@company.example"]
    assert client.get(f"/api/v1/actions/{desk.refund(order_id='ORD-2').pk}/").json()["customer"] is None

"""An admin gets a locked-out person back in, and cannot take the account over unnoticed."""

import re
from datetime import timedelta

import pyotp
import pytest
from django.core.management import call_command
from django.db.models import F
from django.test import Client
from django.utils import timezone
from playwright.sync_api import expect

from agentdesk.accounts import authenticators, erasure, letting_in, throttling
from agentdesk.accounts.models import ExternalIdentity
from agentdesk.core import admin_links
from agentdesk.core.errors import Forbidden
from agentdesk.core.models import AdminLink, ApiToken, AuditPayload, User
from agentdesk.core.tokens import issue_token
from agentdesk.notifications import news, tasks
from agentdesk.notifications.models import Notification
from agentdesk.stack.privacy import retention
from agentdesk.workspace.applying import apply_data
from approvals.models import Status
from connectors.models import Connection, Connector
from tests.approvals.console.pages import page_of, read, signed_in
from tests.support import browser
from tests.support.axe import check_page

NEW = "a new long phrase"


def ask(admin, person, do, **more):
    return signed_in(admin).post(f"/admin/users/{person.pk}/sign-in/", {"do": do, **more})


def link_in(response):
    return re.search(r"/accounts/reset/[^\s\"]+", response.text)[0]


def use(link):
    """Whether it set the password."""
    guest = Client()
    form = guest.get(link)
    return form.status_code == 302 and guest.post(form.url, {"password": NEW, "again": NEW}).status_code == 302


def enter(person, password=NEW):
    return Client().post("/accounts/login/", {"username": person.username, "password": password})


def take_over(admin, person):
    assert use(link_in(ask(admin, person, "link")))
    person.refresh_from_db()


def enrol(person):
    secret = authenticators.new_secret()
    authenticators.enrol(user=person, secret=secret, code=pyotp.TOTP(secret).now())


@pytest.fixture
def other_admin(make_user):
    return make_user("other_admin", is_superuser=True)


@pytest.fixture
def boss(desk, make_user):
    """An admin who also asks for refunds and reviews them."""
    return make_user("boss", "support", "finance", is_superuser=True)


class TestTheLink:
    def test_it_changes_nothing_until_it_is_used_and_then_ends_all_that_was_open(self, desk, admin):
        person, session = desk.reviewer, signed_in(desk.reviewer)
        issue_token(user=person, actor=person, scopes=["decide"])
        Connection.objects.create(user=person, connector=Connector.objects.get(), tokens="")
        link = link_in(ask(admin, person, "link"))
        assert session.get("/accounts/").status_code == 200 and person.connections.exists()
        assert use(link) and not use(link)
        assert session.get("/accounts/").status_code == 302
        assert not ApiToken.unended().exists() and not person.connections.exists()
        assert enter(person).url == "/"

    @pytest.mark.parametrize("since", ["an hour", "a newer link", "they signed in", "the admin was demoted"])
    def test_it_stops_working(self, admin, reviewer, monkeypatch, since):
        link = link_in(ask(admin, reviewer, "link"))
        if since == "an hour":
            later = timezone.now() + timedelta(minutes=61)
            monkeypatch.setattr(timezone, "now", lambda: later)
        elif since == "a newer link":
            ask(admin, reviewer, "link")
        elif since == "they signed in":
            enter(reviewer, "correct horse")
        else:
            User.objects.update(is_superuser=False)
        assert not use(link)

    def test_it_needs_a_fresh_sign_in_and_someone_elses_active_account(self, client, admin, reviewer, age_session):
        client.force_login(admin)
        age_session()
        assert client.post(f"/admin/users/{reviewer.pk}/sign-in/", {"do": "link"}).url.startswith("/accounts/confirm/")
        User.objects.filter(pk=reviewer.pk).update(is_active=False)
        assert [ask(admin, each, "link").status_code for each in (admin, reviewer)] == [403, 403]
        assert not AdminLink.objects.exists()

    @pytest.mark.parametrize(("ticked", "page"), [({}, "/accounts/login/code/"), ({"lost_authenticator": "on"}, "/")])
    def test_it_removes_a_second_factor_only_if_asked(self, admin, reviewer, ticked, page):
        enrol(reviewer)
        link = link_in(ask(admin, reviewer, "link", **ticked))
        assert authenticators.is_enrolled(reviewer) and use(link)
        assert enter(reviewer).url == page

    def test_an_account_that_was_just_entered_makes_none(self, admin, other_admin, reviewer):
        take_over(admin, other_admin)
        assert ask(other_admin, reviewer, "link").status_code == 403


@pytest.mark.parametrize("way", ["unlock", "link"])
def test_a_lockout_is_lifted(admin, reviewer, way):
    for _ in range(throttling.PER_ACCOUNT_AND_ADDRESS):
        enter(reviewer, "wrong")
    assert enter(reviewer, "correct horse").status_code == 429
    assert "Locked out" in read(admin, f"/admin/users/{reviewer.pk}/")
    response = ask(admin, reviewer, way)
    assert enter(reviewer, NEW if way == "link" and use(link_in(response)) else "correct horse").status_code == 302


def test_under_single_sign_on_there_is_no_link_and_only_then_is_a_second_factor_removed_alone(admin, reviewer):
    enrol(reviewer)
    assert ask(admin, reviewer, "remove_authenticator").status_code == 409
    ExternalIdentity.objects.create(user=reviewer, issuer="https://id.example", subject="1")
    assert [ask(admin, reviewer, do).status_code for do in ("link", "remove_authenticator")] == [409, 302]
    assert not authenticators.is_enrolled(reviewer)


def test_everyone_is_told_in_ways_that_the_holder_cannot_undo(admin, other_admin, reviewer):
    take_over(admin, reviewer)
    tasks.deliver(news.CHANNEL)
    assert sorted(Notification.objects.values_list("user", flat=True)) == sorted([reviewer.pk, other_admin.pk] * 2)
    holder = signed_in(reviewer)
    holder.post("/notifications/read/")
    holder.post("/accounts/password/", {"current": NEW, "password": NEW + "!", "again": NEW + "!"})
    assert "through a link that admin made" in holder.get("/notifications/").text
    assert "admin made a sign-in link" in holder.get("/accounts/").text
    assert "through a link that admin made" in enter(reviewer, "correct horse").text
    assert "through a link" not in enter(reviewer, "a guess").text
    assert "through a link that admin made" in read(other_admin, "/admin/")
    assert "Sign-in link made by admin" in read(other_admin, f"/admin/users/{reviewer.pk}/")


class TestNobodyReviewsTheirOwnRequest:
    @pytest.mark.parametrize("asks_first", [True, False])
    def test_as_the_reviewer(self, desk, boss, asks_first):
        action = desk.refund(user=boss) if asks_first else None
        take_over(boss, desk.reviewer)
        action = action or desk.refund(user=boss)
        with pytest.raises(Forbidden, match="sign-in link ties"):
            desk.decide(action, desk.reviewer)
        assert page_of(action) not in signed_in(desk.reviewer).get("/review/").text
        assert "sign-in link ties" in read(desk.reviewer, page_of(action))
        assert desk.decide(action, desk.second_reviewer).status == Status.APPROVED

    def test_as_the_requester(self, desk, boss):
        take_over(boss, desk.requester)
        with pytest.raises(Forbidden, match="sign-in link ties"):
            desk.decide(desk.refund(), boss)

    def test_as_both(self, desk, admin):
        take_over(admin, desk.requester), take_over(admin, desk.reviewer)
        with pytest.raises(Forbidden, match="sign-in link ties"):
            desk.decide(desk.refund(), desk.reviewer)

    def test_as_two_of_a_quorum(self, desk, boss):
        desk.rule(tool="refund_order", effect="review", reviewed_by=["finance"], quorum=2)
        take_over(boss, desk.reviewer)
        action = desk.decide(desk.refund(), desk.reviewer)
        with pytest.raises(Forbidden, match="has approved this already"):
            desk.decide(action, boss)

    def test_other_votes_count_and_are_marked(self, desk, admin):
        take_over(admin, desk.reviewer)
        action = desk.decide(desk.refund(), desk.reviewer)
        assert action.status == Status.APPROVED
        assert "through a link that admin made" in read(desk.second_reviewer, page_of(action))
        assert AuditPayload.objects.get(event__kind="action.voted").data["signed_in_by_link_from"] == ["admin"]

    @pytest.mark.parametrize("way", ["a week", "another admin", "the operator"])
    def test_the_tie_ends(self, desk, boss, other_admin, way):
        take_over(boss, desk.reviewer)
        assert ask(boss, desk.reviewer, "vouch").status_code == 403
        if way == "a week":
            AdminLink.objects.update(used_at=F("used_at") - admin_links.WATCHED)
        elif way == "another admin":
            ask(other_admin, desk.reviewer, "vouch")
        else:
            call_command("link", "reviewer", "--vouch")
        assert desk.decide(desk.refund(user=boss), desk.reviewer).status == Status.APPROVED


class TestAnAccountThatNobodyHasUsed:
    @pytest.fixture
    def treasurer(self, desk):
        apply_data({"users": [{"username": "treasurer", "email": "treasurer@example.com", "groups": ["finance"]}]})
        return User.objects.get(username="treasurer")

    @pytest.mark.parametrize("way", ["invitation", "another address"])
    def test_one_from_the_operator_is_tied_to_the_admin(self, desk, boss, treasurer, settings, drain, mailoutbox, way):
        if way == "invitation":
            link = link_in(signed_in(boss).post(f"/admin/users/{treasurer.pk}/invite/"))
        else:
            settings.EMAIL_HOST = "mail.example"
            apply_data({"users": [{"username": "treasurer", "email": "boss@example.com"}]}, actor=boss, from_web=True)
            Client().post("/accounts/reset/", {"email": "boss@example.com"})
            drain()
            link = re.search(r"/accounts/reset/\S+", mailoutbox[-1].body)[0]
        assert use(link) and enter(treasurer).url == "/"
        with pytest.raises(Forbidden, match="sign-in link ties"):
            desk.decide(desk.refund(user=boss), treasurer)

    def test_one_that_the_admin_made_is_not(self, desk, boss):
        signed_in(boss).post("/admin/users/invite/", {"emails": "new@example.com", "groups": ["finance"]})
        newcomer = User.objects.get(username="new@example.com")
        assert use(link_in(signed_in(boss).post(f"/admin/users/{newcomer.pk}/invite/"))) and enter(newcomer).url == "/"
        assert desk.decide(desk.refund(user=boss), newcomer).status == Status.APPROVED


def save(actor, username, **entry):
    apply_data({"users": [{"username": username, **entry}]}, actor=actor, from_web=bool(actor))
    return User.objects.get(username=username)


def invite(admin, person):
    assert use(link_in(signed_in(admin).post(f"/admin/users/{person.pk}/invite/"))) and enter(person).url == "/"
    person.refresh_from_db()
    return person


class TestASecondAccountOfTheAdmin:
    @pytest.fixture(params=["created", "from the operator", "promoted", "revived", "created by a created one"])
    def double(self, request, boss, make_user):
        match request.param:
            case "created":
                return invite(boss, save(boss, "double", admin=True))
            case "from the operator":
                return invite(boss, save(None, "double", admin=True))
            case "promoted":
                return save(boss, make_user("double").username, admin=True)
            case "revived":
                return save(boss, make_user("double", is_superuser=True, is_active=False).username, active=True)
        between = invite(boss, save(boss, "between", admin=True))
        return invite(between, save(between, "double", admin=True))

    def test_it_cannot_vouch(self, desk, boss, double):
        take_over(boss, desk.reviewer)
        assert ask(double, desk.reviewer, "vouch").status_code == 403
        with pytest.raises(Forbidden, match="sign-in link ties"):
            desk.decide(desk.refund(user=boss), desk.reviewer)

    def test_its_link_ties_the_admin_who_cannot_vouch_either(self, desk, boss, double):
        take_over(double, desk.reviewer)
        assert ask(boss, desk.reviewer, "vouch").status_code == 403
        with pytest.raises(Forbidden, match="sign-in link ties"):
            desk.decide(desk.refund(user=boss), desk.reviewer)

    def test_its_invitation_ties_the_admin(self, desk, boss, double):
        treasurer = invite(double, save(None, "treasurer", groups=["finance"]))
        with pytest.raises(Forbidden, match="sign-in link ties"):
            desk.decide(desk.refund(user=boss), treasurer)

    def test_it_cannot_ask_in_the_admins_place(self, desk, boss, double):
        take_over(boss, desk.reviewer)
        with pytest.raises(Forbidden, match="sign-in link ties"):
            desk.decide(desk.refund(user=save(None, "double", groups=["support"])), desk.reviewer)

    def test_erased_details_do_not_free_it_but_a_week_does(self, desk, boss, double, monkeypatch):
        retention.forget_before(timezone.now())
        take_over(boss, desk.reviewer)
        assert not letting_in.may_vouch(desk.reviewer, double)
        later = timezone.now() + admin_links.WATCHED
        AdminLink.objects.filter(user=desk.reviewer).update(used_at=later)
        monkeypatch.setattr(timezone, "now", lambda: later)
        assert letting_in.may_vouch(desk.reviewer, double)


def test_a_reset_leaves_new_colleagues_free_to_review_the_admin_and_each_other(desk, boss):
    take_over(boss, desk.reviewer)
    newcomer = invite(boss, save(boss, "newcomer", groups=["finance"]))
    assert desk.decide(desk.refund(user=boss), newcomer).status == Status.APPROVED
    one, two = (invite(boss, save(None, name)) for name in ("one", "two"))
    assert admin_links.tied_to(one.pk).isdisjoint({two.pk, newcomer.pk})


@pytest.mark.parametrize("by", ["other_admin", "The operator"])
def test_vouching_is_told_to_the_person_and_the_admins(admin, other_admin, reviewer, by):
    save(admin, "other_admin", first_name="Other")  # An everyday edit bars nobody.
    take_over(admin, reviewer)
    if by == "other_admin":
        ask(other_admin, reviewer, "vouch")
    else:
        call_command("link", "reviewer", "--vouch")
    tasks.deliver(news.CHANNEL)
    told = Notification.objects.filter(news__title__startswith=f"{by} vouched").values_list("user__username", flat=True)
    assert set(told) == {"reviewer", "admin", "other_admin"} - {by}


def test_erasure_and_retention_reach_links_but_retention_ends_no_tie(admin, other_admin, reviewer, requester):
    take_over(admin, reviewer), take_over(admin, requester)
    tasks.deliver(news.CHANNEL)
    assert Notification.objects.filter(news__title__icontains="reviewer").exists()
    erasure.erase_person(user=reviewer, actor=None)
    assert not Notification.objects.filter(news__title__icontains="reviewer").exists()
    retention.forget_before(timezone.now())
    assert AdminLink.objects.get().user == requester
    AdminLink.objects.update(used_at=F("used_at") - admin_links.WATCHED)
    retention.forget_before(timezone.now())
    assert not AdminLink.objects.exists()


@pytest.mark.integration
def test_a_person_who_lost_everything_is_let_back_in(
    chromium, transactional_db, admin, other_admin, reviewer, page_as, open_page, live_server
):
    enrol(reviewer)
    for _ in range(throttling.PER_ACCOUNT_AND_ADDRESS):
        enter(reviewer, "wrong")
    page = page_as(admin)
    page.goto(f"/admin/users/{reviewer.pk}/")
    page.get_by_role("link", name="Help them sign in").click()
    page.get_by_label("They have also lost their authenticator").check()
    check_page(page)
    page.get_by_role("button", name="Make the link").click()
    link = page.get_by_label("Link for reviewer").input_value()
    check_page(page)

    theirs = open_page(live_server.url)
    theirs.route("**/events/", lambda route: route.fulfill(status=204))
    theirs.goto(link[link.index("/accounts/") :])
    for field in theirs.get_by_label("New password").all():
        field.fill(NEW)
    check_page(theirs)
    theirs.get_by_role("button", name="Set the password").click()
    expect(theirs.get_by_text("Your password is set")).to_be_visible()
    browser.sign_in(theirs, "reviewer", NEW)
    theirs.get_by_role("link", name="through a link that admin made").click()
    expect(theirs.get_by_text("admin made a sign-in link")).to_be_visible()
    check_page(theirs)

    page = page_as(other_admin)
    page.goto("/admin/")
    page.get_by_role("link", name="Check with them").click()
    page.get_by_role("button", name="They confirmed it to me").click()
    expect(page.get_by_text("has been vouched for")).to_be_visible()
    check_page(page)

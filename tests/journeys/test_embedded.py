"""The embedded chat on another site, in a browser that blocks third-party cookies."""

import copy
import re
import time

import pytest
import yaml
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, PlainTextResponse
from starlette.routing import Route

from tests.support.axe import check_page
from tests.support.browser import PHONE, sign_in
from tests.support.customers import SECRET, assertion
from tests.support.serving import serving
from tests.support.stack import Stack
from tests.support.target import Target
from tests.support.target_tools import TOOLS

pytestmark = [pytest.mark.integration, pytest.mark.timeout(600)]

HELP = "# Returns\n\n## Return window\n\nYou can return anything within 30 days of its delivery.\n"
POLICY = "# Refund policy\n\nUnder the refund policy, staff check the fraud score before any refund.\n"
ASSERTIONS = {
    "forged": lambda: assertion("one", secret="a-secret-that-somebody-has-guessed-at"),
    "expired": lambda: assertion("one", exp=int(time.time()) - 1),
    "misdirected": lambda: assertion("one", aud="open"),
}


def workspace(target, origin):
    tools = {name: copy.deepcopy(TOOLS[name]) for name in ("get_order", "refund_order")}
    for tool in tools.values():
        tool["parameters"]["properties"]["order_id"] = {"type": "string", "title": "Order", "pattern": "^ORD-[0-9]+$"}
        tool |= {"connector": "store", "used_by": ["customers"]}
    own = {"that": "result.owner == user.attributes.id", "message": "There is no such order."}
    tools["get_order"] |= {"examples": ["where is my order"], "requires": [own], "summary": "Order {{ args.order_id }}"}
    tools["refund_order"] |= {
        "examples": ["refund my order"],
        "reviewed_by": ["finance"],
        "summary": "Refund {{ args.amount_cents }} on {{ args.order_id }}",
        "evidence": {"collection": "internal", "query": "refund policy"},
    }
    embed = {"agent": "desk", "groups": ["customers"], "origins": [origin], "secret": SECRET}
    return {
        "groups": ["customers", "visitors", "finance"],
        "users": [{"username": "reviewer", "first_name": "Quorum", "groups": ["finance"]}],
        "collections": [{"name": "help", "public": True}, {"name": "internal", "read_by": ["finance"]}],
        "connectors": [{"name": "store", "kind": "http", "base_url": target.url}],
        "tools": [{"name": name, **tool} for name, tool in tools.items()],
        "agents": [
            {
                "name": "desk",
                "tools": list(tools),
                "collections": ["help", "internal"],
                "used_by": ["customers", "visitors"],
                "hand_over_to": ["finance"],
            }
        ],
        "embeds": [
            {"name": "site", "title": "Sample help", "colour": "#0a7d5a", "greeting": "Hello <b>you</b>", **embed},
            {"name": "open", "title": "Sample help", "colour": "#ffd500", "anonymous_groups": ["visitors"], **embed},
        ],
    }


def site_for(stack):
    """A site with a strict policy of its own. Its cookie `who` says who is signed in."""

    def page(request):
        script = f"{stack.url}/embed/{request.path_params['embed']}/launcher.js"
        tag = f'<script src="{script}" data-assertion-url="/who" async>'
        head = '<title>Sample site</title><meta name="viewport" content="width=device-width">'
        policy = f"default-src 'none'; connect-src 'self'; script-src {stack.url}; frame-src {stack.url}"
        body = f'<!doctype html><html lang="en">{head}<main><h1>Sample site</h1></main>{tag}</script>'
        return HTMLResponse(body, headers={"Content-Security-Policy": policy})

    def who(request):
        if (sub := request.cookies.get("who")) in (None, "broken"):
            return PlainTextResponse("", 503 if sub else 401)
        return PlainTextResponse(ASSERTIONS[sub]() if sub in ASSERTIONS else assertion(sub, attributes={"id": sub}))

    def framing(request):
        return HTMLResponse(f'<iframe src="{stack.url}/embed/site/"></iframe>')

    return Starlette(routes=[Route("/who", who), Route("/framing", framing), Route("/{embed}", page)])


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    folder = tmp_path_factory.mktemp("company")
    with Target() as target, Stack() as stack, serving(site_for(stack)) as unlisted:
        origin = unlisted.replace("127.0.0.1", "localhost")  # To a browser, that is another site than ours.
        (folder / "workspace.yaml").write_text(yaml.safe_dump(workspace(target, origin)))
        stack.run("apply", folder / "workspace.yaml")
        for collection, text in {"help": HELP, "internal": POLICY}.items():
            (folder / f"{collection}.md").write_text(text)
            stack.run("ingest", folder / f"{collection}.md", "--collection", collection)
        stack.target, stack.origin, stack.unlisted = target, origin, unlisted
        yield stack


@pytest.fixture
def visit(open_page, company):
    def visit(who, embed="site", **options):
        page = open_page(company.origin, **options)
        become(page, company, who)
        page.goto(f"/{embed}")
        return page

    return visit


def become(page, company, who):
    page.context.clear_cookies()
    page.context.add_cookies([{"name": "who", "value": who, "url": company.origin}] if who else [])


def launcher(page):
    return page.get_by_role("button", name=re.compile("Chat with Sample help"))


def open_chat(page):
    launcher(page).click()
    return page.frame_locator("iframe")


def say(chat, text):
    chat.get_by_label("Message").fill(text)
    chat.get_by_label("Message").press("Enter")
    expect(chat.locator(".own .bubble").last).to_have_text(text)


def check_chat(page):
    check_page(page, frame=page.frames[1])


def test_a_customer_asks_and_requests_and_sees_the_outcome_on_returning(visit, open_page, company):
    company.target.add_order("ORD-1", owner="one")
    page = visit("one")
    chat = open_chat(page)
    expect(chat.get_by_text("Hello <b>you</b>")).to_be_visible()
    assert page.frames[1].evaluate("(document.cookie = 'a=1; SameSite=None; Secure', document.cookie)") == ""
    check_chat(page)

    say(chat, "How long is the return window?")
    expect(chat.locator(".answer .prose").last).to_contain_text("within 30 days", timeout=180_000)  # It loads a model.
    chat.locator(".source-chip").first.click()
    expect(chat.get_by_role("dialog")).to_contain_text("within 30 days of its delivery")
    check_chat(page)
    page.keyboard.press("Escape")
    say(chat, "where is my order ORD-1")
    expect(chat.locator(".record-card")).to_contain_text("$1,000.00")
    say(chat, "refund $20 on my order ORD-1")
    expect(chat.locator(".foreseen-change")).to_contain_text("Refund $20.00 on ORD-1")
    chat.get_by_label("Amount").fill("25")
    expect(chat.locator(".foreseen-change")).to_contain_text("Refund $25.00 on ORD-1")
    check_chat(page)
    chat.get_by_role("button", name="Submit").click()
    expect(chat.locator(".action-card")).to_have_attribute("data-status", "awaiting_review")

    staff = sign_in(open_page(company.url), "reviewer", company.set_password("reviewer"))
    [action] = company.api("reviewer").get("actions/?status=awaiting_review").json()["results"]
    staff.goto(action["url"])
    expect(staff.locator("main")).to_contain_text("fraud score")
    company.api("reviewer").post(f"actions/{action['id']}/comments/", json={"text": "Was it opened?"})
    chat.get_by_label("Your answer").fill("No.")
    check_chat(page)
    chat.get_by_role("button", name="Answer", exact=True).click()
    expect(chat.locator(".remark").last).to_contain_text("No.")
    chat.get_by_role("button", name="Close the chat").click()
    page.goto("about:blank")

    staff.reload()
    staff.get_by_role("button", name=re.compile("^Approve")).click()
    page.goto("/site")
    expect(launcher(page)).to_have_accessible_name(re.compile("something new"))
    chat = open_chat(page)
    expect(chat.locator(".action-card")).to_have_attribute("data-status", "succeeded")
    assert len(company.target.writes) == 1 and company.target.orders["ORD-1"]["refunded_cents"] == 2500
    assert not re.search("(?i)quorum|finance|fraud|refund_order", page.frames[1].inner_text("body"))
    chat.get_by_role("button", name="Your chats").click()
    expect(chat.locator(".past-chat")).to_contain_text("Refund $25.00 on ORD-1")
    check_chat(page)
    assert [each["name"] for each in page.context.cookies()] == ["who"]

    for who in ("two", "reviewer"):
        other = open_chat(visit(who))
        say(other, "where is my order ORD-1")
        expect(other.get_by_role("log")).to_contain_text("There is no such order.")
        expect(other.get_by_role("log")).not_to_contain_text("$")


def test_a_customer_is_handed_to_staff_and_back_on_a_phone(visit, open_page, company):
    page = visit("three", viewport=PHONE)
    chat = open_chat(page)
    assert page.locator("iframe").bounding_box() == {"x": 0, "y": 0, **PHONE}
    chat.get_by_role("button", name="Talk to a person").click()
    expect(chat.locator(".handover")).to_contain_text("We have asked a person to join")

    staff = sign_in(open_page(company.url), "reviewer", company.set_password("reviewer"))
    staff.goto("/queue/")
    staff.locator("main a[href^='/queue/']").first.click()
    staff.get_by_label("Message").fill("How can I <help>?")
    staff.get_by_label("Message").press("Enter")
    expect(chat.locator(".from-staff")).to_contain_text("How can I <help>?")
    expect(chat.get_by_role("log")).not_to_contain_text(re.compile("Quorum|finance"))
    check_chat(page)
    chat.get_by_role("button", name="Back to the assistant").click()
    expect(chat.locator(".handover")).to_contain_text("with the assistant again")
    expect(staff.locator("main")).to_contain_text("not in your queue")
    staff.wait_for_load_state()


def test_it_works_by_keyboard_alone(visit):
    page = visit("four")
    expect(launcher(page)).to_be_visible()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    chat = page.frame_locator("iframe")
    expect(chat.get_by_label("Message")).to_be_focused()
    page.keyboard.type("How long is the return window?\n")
    expect(chat.locator(".answer .prose").last).to_contain_text("within 30 days")
    page.keyboard.press("Escape")
    expect(page.locator("iframe")).to_be_hidden()
    expect(launcher(page)).to_be_focused()


@pytest.mark.parametrize("who", [*ASSERTIONS, None])
def test_a_bad_assertion_or_none_gets_nothing(visit, who):
    chat = open_chat(visit(who))
    expect(chat.get_by_role("alert").first).to_contain_text("Sign in to this site")
    expect(chat.get_by_label("Message")).to_be_hidden()
    expect(chat.locator(".thread")).to_be_empty()


def test_an_unlisted_origin_gets_no_launcher_no_frame_and_no_session(chromium, company):
    with chromium.new_context() as context:
        page = context.new_page()
        with page.expect_console_message(lambda message: "is not among the origins" in message.text):
            page.goto(f"{company.unlisted}/site")
        expect(page.get_by_role("button")).to_have_count(0)

        knock = """([url, body]) => fetch(url, {method: "POST", headers: {"Content-Type": "application/json"}, body})
            .then((reply) => reply.status, () => "blocked")"""
        given = [f"{company.url}/api/v1/sessions/", f'{{"embed": "site", "assertion": "{assertion("one")}"}}']
        for origin, headings, status in ((company.origin, 1, 201), (company.unlisted, 0, "blocked")):
            page.goto(f"{origin}/framing")
            assert page.frames[1].get_by_role("heading", name="Sample help").count() == headings
            assert page.evaluate(knock, given) == status


def test_a_visitor_reads_only_what_is_public_and_finds_their_chat_again(visit, company):
    company.target.add_order("ORD-9", owner="nine")
    page = visit(None, "open")
    chat = open_chat(page)
    say(chat, "How long is the return window?")
    expect(chat.locator(".answer .prose").last).to_contain_text("within 30 days")
    say(chat, "what does the refund policy say about my order ORD-9")
    expect(chat.locator(".turn[data-status=finished]")).to_have_count(2)
    expect(chat.get_by_role("log")).not_to_contain_text(re.compile(r"fraud|\$"))
    check_chat(page)
    page.reload()
    expect(chat.locator(".own .bubble")).to_have_count(2)


def test_a_session_is_renewed_and_never_passes_to_the_next_person(visit, company):
    page = visit("five")
    chat = open_chat(page)
    say(chat, "hello")
    company.python("from agentdesk.core.models import ApiToken; ApiToken.objects.filter(user__sub='five').delete()")
    say(chat, "thanks")
    expect(chat.get_by_label("Message")).to_have_value("")

    become(page, company, "six")
    chat.get_by_label("Message").fill("Something private")
    page.frames[1].evaluate("session.end()")
    chat.get_by_label("Message").press("Enter")
    expect(chat.locator("#screen")).to_have_attribute("data-name", "welcome")
    expect(chat.get_by_label("Message")).to_have_value("")


def test_a_failing_backend_is_not_taken_for_a_visitor(visit, company):
    page = visit("broken", "open")
    chat = open_chat(page)
    expect(chat.get_by_role("alert").first).to_contain_text("cannot be reached")
    become(page, company, None)
    expect(chat.get_by_label("Message")).to_be_visible()

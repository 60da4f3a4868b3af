"""Chromium, driven by Playwright. A script error or a breach of the content security policy fails the test."""

import os
import shutil

import pytest

from tests.support.stack import PASSWORD

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
LAPTOP = {"width": 1366, "height": 768}
PHONE = {"width": 390, "height": 844}
# A refusal's status and a stream cut by a restart are reported on the console too, and tests cause both on purpose.
_EXPECTED = ("Failed to load resource", "Response Status Error Code 4")
# Leaving a page cuts off any live refresh that is in flight, and htmx logs that.
_CUT_SHORT = ("htmx:afterRequest", "htmx:sendError", "htmx:sendAbort")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "chromium" in item.fixturenames:
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="session")
def chromium_path():
    names = ["chromium", "chromium-browser", "google-chrome"]
    if path := os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None):
        return path
    give_up = pytest.fail if os.environ.get("CI", "").lower() in ("true", "1") else pytest.skip
    return give_up("Browser tests need Chromium on PATH, or its path in CHROMIUM.")


@pytest.fixture(scope="module")
def chromium(chromium_path):
    """Lasts for one module only: Playwright keeps an event loop in this thread, which other tests must not meet."""
    from django.db import connections
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=chromium_path, args=FLAGS)
        connections.close_all()  # Django keeps separate ones while a loop runs.


@pytest.fixture
def open_page(chromium):
    """`open_page(url)` is a page with cookies of its own, whose relative addresses start from that URL."""
    contexts, problems = [], []

    def note_console(message):
        if message.type == "error" and not message.text.startswith((*_EXPECTED, *_CUT_SHORT)):
            problems.append(message.text)

    def note_response(response):
        if response.status == 500 or (response.status >= 400 and "/static/" in response.url):
            problems.append(f"{response.status} from {response.url}")

    def open_(base_url, *, viewport=LAPTOP, **options):
        context = chromium.new_context(base_url=base_url, viewport=viewport, **options)
        contexts.append(context)
        context.on("console", note_console)
        context.on("response", note_response)
        context.on("weberror", lambda failure: problems.append(str(failure.error)))
        return context.new_page()

    yield open_
    for context in contexts:
        context.close()
    assert not problems


def sign_in(page, username, password=PASSWORD):
    page.goto("/accounts/login/")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in", exact=True).click()
    page.wait_for_url(lambda url: "/accounts/login/" not in url)
    return page


@pytest.fixture
def page_for(open_page, demo_stack):
    """`page_for("requester")` is a page of the demo, signed in as that person."""
    return lambda username, **options: sign_in(
        open_page(demo_stack.url, **options), username, demo_stack.set_password(username)
    )


@pytest.fixture
def page_as(open_page, live_server):
    """`page_as(user)` is a page of the test's own database, which needs no stack. Its live events are `announce`d."""
    from django.test import Client

    def open_(user, **options):
        page, client = open_page(live_server.url, **options), Client()
        page.route("**/events/", lambda route: route.fulfill(status=204))  # Django's test server cannot stream.
        client.force_login(type(user).objects.get(pk=user.pk))
        session = client.cookies["sessionid"].value
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
        return page

    return open_


def announce(page, topic="inbox"):
    page.evaluate("(topic) => document.body.dispatchEvent(new Event(`live:${topic}`))", topic)

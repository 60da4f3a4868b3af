"""The part of the page benchmark that moves to the next request: at the server, and in a real browser."""

import os
import shutil
import statistics
import time

import httpx2
import lxml.html
from playwright.sync_api import sync_playwright

from tests.support.browser import FLAGS, LAPTOP

BUDGET_MS = 150
WARM_UP = 3
READING_MS = 1000
WITHOUT_BUDGET = "Approve and next, key press to drawn"

# A timer that is set in an animation frame runs once that frame has been drawn.
_STOPWATCH = """
    addEventListener("keydown", (event) => (window.pressedAt = event.timeStamp), true);
    document.addEventListener("inbox:moved", () =>
        requestAnimationFrame(() => setTimeout(() => (window.took = performance.now() - pressedAt))));
"""
_AT_REST = "() => !document.querySelector('.htmx-request, [aria-busy], #pane .spinner')"


def needed(requests):
    """How many requests must be lined up: both ways of timing approve their share, and one stays open."""
    return 2 * (requests + WARM_UP) + 1


def at_the_server(stack, session, requests):
    with httpx2.Client(base_url=stack.url, cookies={"sessionid": session}, trust_env=False, timeout=60) as client:
        rows = lxml.html.fromstring(client.get("/review/").text).xpath("//a[@data-row]/@href")
        client.headers.update({"HX-Request": "true", "HX-Target": "pane"})

        def timed(method, address, data=None):
            started = time.perf_counter()
            reply = client.request(method, address, data=data, follow_redirects=True)
            took = 1000 * (time.perf_counter() - started)
            assert reply.status_code == 200, reply.text
            return took, reply

        choosing = [timed("GET", rows[n % len(rows)])[0] for n in range(requests + WARM_UP)]
        approving, (_, reply) = [], timed("GET", rows[0])
        for _ in range(requests + WARM_UP):
            [form] = lxml.html.fromstring(reply.text).xpath("//form[.//*[@id='approve']]")
            listed = lxml.html.fromstring(client.get("/review/", headers={"HX-Target": "queue"}).text)
            below = listed.xpath("//a[@data-row]/@id")[1].removeprefix("row-")
            took, reply = timed("POST", form.action, {**form.fields, "do": "approve", "below": below})
            assert reply.url.path != form.action and "You approved" in reply.text
            approving.append(took)
    return {"Next row, at the server": choosing, "Approve and next, at the server": approving}


def in_a_browser(stack, session, requests):
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=path, args=FLAGS).new_page(viewport=LAPTOP)
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": stack.url}])
        page.add_init_script(_STOPWATCH)

        def timed(*keys):
            page.wait_for_timeout(READING_MS)
            page.wait_for_function(_AT_REST)
            before = page.url
            page.evaluate("window.took = undefined")
            for key in keys:
                page.keyboard.press(key)
            took = page.wait_for_function("() => window.took").json_value()
            assert page.evaluate("location.href") != before
            return took

        page.goto(f"{stack.url}/review/")
        choosing = [timed("j") for _ in range(requests + WARM_UP)]
        page.goto(f"{stack.url}/review/")
        timed("j")
        approving = [timed("a", "Enter") for _ in range(requests + WARM_UP)]
    return {"Next row, key press to drawn": choosing, WITHOUT_BUDGET: approving}


def measure(stack, session, requests):
    """Prints a table, and returns the slowest p95 of those that have a budget."""
    print("\n| Moving to the next request | Median, ms | p95, ms |\n|---|---|---|")
    slowest = 0
    for way in (at_the_server, in_a_browser):
        for name, times in way(stack, session, requests).items():
            median, slow = statistics.median(times[WARM_UP:]), statistics.quantiles(times[WARM_UP:], n=20)[-1]
            slowest = slowest if name == WITHOUT_BUDGET else max(slowest, slow)
            print(f"| {name} | {median:.0f} | {slow:.0f} |", flush=True)
    return slowest

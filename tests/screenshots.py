"""Remake every picture in docs/images, from a fresh demo.

python -m tests.screenshots
"""

import io
import os
import re
import shutil

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import FLAGS, LAPTOP, sign_in
from tests.support.stack import CHECKOUT, Stack

IMAGES = CHECKOUT / "docs" / "images"


def shoot(page, name):
    page.mouse.move(0, 0)
    expect(page.locator(".htmx-request")).to_have_count(0)
    picture = Image.open(io.BytesIO(page.screenshot(animations="disabled"))).convert("RGB")
    picture.quantize(256, Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE).save(IMAGES / name, optimize=True)
    print(f"{name}: {(IMAGES / name).stat().st_size // 1000} kB")


def send(page, text):
    page.get_by_label("Message").fill(text)
    page.get_by_role("button", name="Send").click()
    expect(page.locator(".message").last).to_contain_text(text)


def ask(page):
    page.set_viewport_size({**LAPTOP, "height": 1150})
    page.goto("/")
    send(page, "How long do customers have to ask for a refund?")
    expect(page.locator(".citations li").first).to_be_visible()
    send(page, "Where is ORD-1042?")
    expect(page.locator(".record-card")).to_be_visible()
    shoot(page, "chat.png")
    page.set_viewport_size(LAPTOP)
    page.goto("/")
    send(page, "Refund $45.50 on ORD-2210, it arrived broken")
    expect(page.locator("form.offer .changes")).to_be_visible()
    shoot(page, "chat-action.png")
    page.get_by_role("button", name="Submit").click()
    expect(page.locator(".action-card")).to_contain_text("It needs 1 approval")


def review(page):
    page.goto("/review/")
    shoot(page, "inbox.png")
    page.get_by_role("link", name="ORD-2210").click()
    expect(page.get_by_role("heading", name="The live record")).to_be_visible()
    shoot(page, "review.png")
    action = page.url
    page.get_by_label("Comment").fill("The photo shows the damage.")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("You approved")).to_be_visible()
    page.goto(action)
    expect(page.locator("#status")).to_have_text("Succeeded")
    return action


def trace(page, action):
    page.goto(action)
    page.get_by_role("link", name="Trace").click()
    page.get_by_role("link", name="The whole run").click()
    page.wait_for_url("**/traces/runs/**")
    shoot(page, "trace.png")


def administer(page):
    for path, name in {
        "/admin/": "admin.png",
        "/admin/grants/": "admin-rights.png",
        "/traces/?person=requester": "audit.png",
        "/traces/dashboard/": "dashboard.png",
    }.items():
        assert page.goto(path).ok, path
        shoot(page, name)
    for kind, entry, name in [
        ("rules", "large refunds", "admin-rule.png"),
        ("tools", "refund_order", "admin-tool.png"),
    ]:
        page.goto(f"/admin/{kind}/")
        page.locator("main").get_by_role("link", name=entry).first.click()
        page.wait_for_url(re.compile(r"/\d+/$"))
        shoot(page, name)


def main():
    if not (chromium := os.environ.get("CHROMIUM") or shutil.which("chromium")):
        raise SystemExit("Screenshots need Chromium on PATH, or its path in CHROMIUM.")
    IMAGES.mkdir(exist_ok=True)
    expect.set_options(timeout=60_000)
    with Stack(demo=True) as stack, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[*FLAGS, "--disable-lcd-text"])

        def page_for(username):
            page = browser.new_context(base_url=stack.url, viewport=LAPTOP, locale="en-GB").new_page()
            return sign_in(page, username, stack.set_password(username))

        requester = page_for("requester")
        ask(requester)
        trace(requester, review(page_for("reviewer")))
        administer(page_for("admin"))


if __name__ == "__main__":
    main()

"""Remake every picture in docs/images, from a fresh demo.

python -m tests.screenshots
"""

import io
import os
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import FLAGS, LAPTOP, sign_in
from tests.support.stack import CHECKOUT, Stack

IMAGES = CHECKOUT / "docs" / "images"
POLICY = CHECKOUT / "agentdesk" / "demo" / "documents" / "policies" / "refund-policy.md"
NEW_SECTION = "## Furniture\n\nWe do not refund a damaged desk or chair. The maker replaces it under its warranty.\n"


def shoot(page, name):
    page.mouse.move(0, 0)
    expect(page.locator(".htmx-request")).to_have_count(0)
    Image.open(io.BytesIO(page.screenshot(animations="disabled"))).save(IMAGES / name, optimize=True)
    print(f"{name}: {(IMAGES / name).stat().st_size // 1000} kB")


def send(page, text):
    page.get_by_label("Message", exact=True).fill(text)
    page.get_by_role("button", name="Send").click()
    expect(page.locator(".message").last).to_contain_text(text)


def ask(page):
    page.goto("/")
    send(page, "How long do customers have to ask for a refund?")
    expect(page.locator(".citations")).to_have_count(1)
    send(page, "Does a broken item have to be sent back?")
    expect(page.locator(".citations")).to_have_count(2)
    page.locator(".answer .prose .marker").last.click()
    expect(page.locator(".source-text mark").first).to_be_visible()
    shoot(page, "chat.png")
    page.goto("/")
    send(page, "Where is ORD-2210?")
    expect(page.locator(".record-card")).to_be_visible()
    send(page, "Refund $45.50 on it, it arrived broken")
    expect(page.locator("form.offer .changes")).to_be_visible()
    shoot(page, "chat-action.png")
    page.get_by_role("button", name="Submit").click()
    expect(page.locator(".action-card")).to_contain_text("It needs 1 approval")


def run_playbook(page):
    page.goto("/playbooks/")
    page.get_by_role("button", name="Start Onboard customer").click()
    picker = page.locator("form.offer").get_by_label("Customer")
    picker.select_option(picker.locator("option", has_text="Sample Kayaks").get_attribute("value"))
    expect(page.locator(".htmx-request")).to_have_count(0)
    page.get_by_role("button", name="Submit").click()
    expect(page.locator(".plan")).to_contain_text("Waiting for review")
    shoot(page, "playbook.png")


def open_request(page, record):
    page.locator("#queue").get_by_role("link", name=record).click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(record)
    expect(page.get_by_role("heading", name="The live record")).to_be_visible()


def review(page):
    page.goto("/review/?sort=newest")
    open_request(page, "ORD-2210")
    shoot(page, "inbox.png")
    action = page.url
    page.get_by_label("Comment").fill("The photo shows the damage.")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("You approved")).to_be_visible()
    page.goto(action)
    expect(page.locator("#status")).to_have_text("Succeeded")
    return action


def review_after_a_change(page, stack):
    with TemporaryDirectory() as folder:
        (changed := Path(folder, POLICY.name)).write_text(f"{POLICY.read_text()}\n{NEW_SECTION}")
        stack.run("ingest", str(changed), "--collection", "policies")
    page.goto("/review/")
    open_request(page, "ORD-3005")
    expect(page.locator("#action ins").first).to_be_visible()
    page.emulate_media(color_scheme="dark")
    shoot(page, "review.png")
    page.emulate_media(color_scheme="light")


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
        ("playbooks", "Handle invoice", "admin-playbook.png"),
        ("tools", "Refund order", "admin-tool.png"),
    ]:
        page.goto(f"/admin/{kind}/")
        page.locator("main").get_by_role("link", name=entry).first.click()
        page.wait_for_url(re.compile(r"/\d+/"))
        if kind == "playbooks":
            page.locator(".steps-cards").evaluate("(cards) => cards.scrollIntoView({ block: 'center' })")
        shoot(page, name)
    page.get_by_role("navigation", name="Steps").get_by_role("link", name="Checks").click()
    expect(page.get_by_label("Comparison")).to_be_visible()
    shoot(page, "admin-checks.png")


def shop(page, stack):
    page.goto(re.search(r"sample shop.* is at (\S+)", stack.output)[1])
    page.get_by_role("button", name="Chat with Sample Shop").click()
    chat = page.frame_locator("iframe")
    chat.get_by_label("Message").fill("I want to send the lamp back")
    chat.get_by_label("Message").press("Enter")
    expect(chat.locator(".foreseen-change")).to_be_visible()
    chat.get_by_role("button", name="Submit").click()
    expect(chat.locator(".action-card")).to_have_attribute("data-status", "awaiting_review")
    expect(chat.locator("[id^=progress-]")).to_have_count(0)
    shoot(page, "shop.png")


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

        assert stack.spawn("sample_history").wait() == 0, stack.output
        requester, reviewer = page_for("requester"), page_for("reviewer")
        ask(requester)
        run_playbook(requester)
        trace(page_for("auditor"), review(reviewer))
        administer(page_for("admin"))
        review_after_a_change(reviewer, stack)
        shop(browser.new_context(viewport=LAPTOP).new_page(), stack)


if __name__ == "__main__":
    main()

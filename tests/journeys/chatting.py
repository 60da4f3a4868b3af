"""What a person does in the chat."""

from playwright.sync_api import expect


def start_chat(page, text):
    """Send the first message of a new conversation."""
    page.goto("/")
    page.get_by_label("Message", exact=True).fill(text)
    with page.expect_navigation():
        page.get_by_role("button", name="Send", exact=True).click()
    return page


def submit_form(page, summary):
    """Submit the offered form once its preview says this, and return the action's card."""
    form = page.locator("form.offer")
    expect(form.locator(".preview")).to_contain_text(summary)
    form.get_by_role("button", name="Submit").click()
    return page.locator(".action-card", has_text=summary)


def expect_status(card, status):
    expect(card).to_have_attribute("data-status", status)

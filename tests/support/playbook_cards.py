"""The clicks that build a playbook of three steps, with no YAML, JSON or CEL typed."""

from playwright.sync_api import expect


def redrawn(page, act):
    """Do something that draws the cards again, and wait until it has."""
    page.locator("#trial").evaluate("(form) => (form.dataset.old = 'yes')")
    act()
    expect(page.locator("body:not(:has(#trial[data-old], .htmx-added, #entry.htmx-request))")).to_be_attached()


def add_step(page, name):
    """Returns its card, which is open."""
    if not page.get_by_role("group", name="Steps to add").count():
        redrawn(page, page.get_by_role("button", name="Add a step", exact=True).click)
    redrawn(page, page.get_by_role("group", name="Steps to add").get_by_role("button", name=name, exact=True).click)
    return page.locator(".steps-cards .playbook-card").last


def build_refund_playbook(page, *, look_up, refund, name="Refund a delivered order", agent=None, status="delivered"):
    """Look up an order, check its status, and refund an amount that is asked for. It is left unsaved, to be tried.

    `look_up` and `refund` are the display names of two tools of the agent, and the first must say what it returns.
    The inputs are the tools' own arguments, under their labels. `agent` is needed only if there are several.
    """
    page.goto("/admin/playbooks/new/")
    page.get_by_label("Name", exact=True).fill(name)
    if agent:
        redrawn(page, lambda: page.get_by_label("Agent", exact=True).select_option(agent))
    _ask_for_what_is_needed(page, add_step(page, look_up))

    check = add_step(page, "Check a condition")
    condition = check.get_by_role("group", name="Go on only if")
    condition.get_by_label("Field", exact=True).select_option(label="Status")
    typed = condition.get_by_label("Value, typed")
    (typed.select_option if typed.evaluate("(box) => box.tagName") == "SELECT" else typed.fill)(status)
    check.get_by_role("textbox", name="If it does not hold").fill(f"Only an order that is {status} is refunded.")

    _ask_for_what_is_needed(page, add_step(page, refund))


def _ask_for_what_is_needed(page, card):
    needed = card.locator(".ask:not([aria-label$='(optional)'])")
    while needed.count():
        redrawn(page, needed.first.click)


def try_playbook(page, person, inputs):
    """`inputs` are by the start of their labels. Returns the trial's panel."""
    trial = page.locator("#trial")
    trial.get_by_label("Run it as").select_option(person)
    for label, value in inputs.items():
        trial.get_by_label(label).fill(value)
    redrawn(page, trial.get_by_role("button", name="Try it").click)
    return trial


def save_playbook(page):
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("is saved")).to_be_visible()

"""What an admin does in a builder, and in the steps that set up a tool. Nothing here types code."""

from playwright.sync_api import expect


def pick(place, label, words):
    place.get_by_label(label, exact=True).last.select_option(label=words)


def compare(place, field, comparison, *, typed=None, fields=()):
    """Fill in the last row. Each further field is subtracted."""
    pick(place, "Field", field)
    pick(place, "Comparison", comparison)
    if typed is not None:
        place.get_by_label("Value, typed").last.fill(typed)
    if fields:
        add_up(place, *fields, sign="minus")


def add_up(place, first, *more, sign="plus"):
    pick(place, "Value", first)
    for number, field in enumerate(more, 2):
        place.get_by_role("button", name="Add to or subtract from the value").click()
        pick(place, f"Sign before value {number}", sign)
        pick(place, f"Value {number}", field)


def write(page, label, *pieces):
    """A piece in a list is a field to insert."""
    box = page.get_by_role("textbox", name=label, exact=True)
    for piece in pieces:
        if isinstance(piece, list):
            pick(page, f"Insert a field in {label}", piece[0])
        else:
            box.press_sequentially(piece)


def add_item(page, noun):
    page.get_by_role("button", name=f"Add a {noun}").click()
    return page.get_by_role("group", name=f"{noun.title()}s", exact=True).locator("[data-item]").last


def tick(page, group, choice):
    page.get_by_role("group", name=group, exact=True).get_by_role("checkbox", name=choice).check()


def go_on(page, question):
    page.get_by_role("button", name="continue").click()
    expect(page.get_by_role("heading", name=question)).to_be_visible()

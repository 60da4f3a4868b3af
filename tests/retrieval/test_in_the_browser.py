import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.integration


def test_an_admin_fills_a_collection_and_a_reader_finds_the_passage(page_for):
    admin = page_for("admin")
    admin.goto("/knowledge/collections/new/")
    admin.get_by_label("Name", exact=True).fill("workshop")
    admin.get_by_label("People who may read it").fill("requester")
    admin.get_by_role("button", name="Create").click()
    admin.get_by_role("link", name="Upload", exact=True).click()
    files = {"lathes.md": "# Workshop\n## Lathes\nA lathe is oiled every Tuesday.", "broken.docx": "not a document"}
    chosen = [{"name": name, "mimeType": "text/plain", "buffer": text.encode()} for name, text in files.items()]
    admin.get_by_label("Drop files here").set_input_files(chosen)
    admin.get_by_role("button", name="Upload").click()
    expect(admin.get_by_role("row", name="lathes.md")).to_contain_text("Added")
    expect(admin.get_by_role("row", name="broken.docx")).to_contain_text("It is corrupt")

    admin.get_by_role("link", name="Golden questions").click()
    admin.get_by_label("Question", exact=True).fill("When is a lathe oiled?")
    admin.get_by_label("Documents that answer it").fill("lathes.md")
    admin.get_by_role("button", name="Add the question").click()
    admin.get_by_label("Collection").get_by_role("link", name="Audit").click()
    expect(admin.get_by_text("Passed", exact=True)).to_be_visible()

    reader = page_for("requester")
    reader.goto("/knowledge/")
    reader.get_by_label("Search the documents").fill("When is a lathe oiled?")
    reader.keyboard.press("Enter")
    reader.get_by_role("link", name="Lathes").click()
    expect(reader.locator("#cited")).to_contain_text("every Tuesday")

import re

from tests.support import settings_page


def test_every_setting_has_a_comment_that_explains_it():
    described = {
        name: row[1] for path in settings_page.files() for name, row in settings_page.settings_in(path).items()
    }
    assert "DATABASE_URL" in described
    assert [name for name, meaning in described.items() if not meaning] == []


def test_the_page_is_up_to_date():
    assert settings_page.PAGE.read_text() == settings_page.render(), "Run `python -m tests.support.settings_page`."


def test_the_manual_names_no_setting_that_does_not_exist():
    def names(*patterns):
        paths = [path for pattern in patterns for path in settings_page.CHECKOUT.glob(pattern)]
        return {name for path in paths for name in re.findall(r"AGENTDESK_[A-Z_]*[A-Z]\b", path.read_text())}

    packages = ["agentdesk", "approvals", "retrieval", "connectors"]
    assert names("*.md", "docs/**/*.md") <= names(*(f"{package}/**/*.py" for package in packages))

"""`check_page(page)`: the open page is accessible and fits, at laptop and phone width, in light and dark."""

from functools import cache
from importlib.resources import files

from tests.support.browser import LAPTOP, PHONE

_FINDINGS = """async (options) => (await axe.run(document, {resultTypes: ["violations"], ...options})).violations
    .filter((violation) => ["serious", "critical"].includes(violation.impact))
    .flatMap((violation) => violation.nodes.map((node) => `${violation.id}: ${violation.help}: ${node.html}`))"""
_OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
_ONLY_COLOURS = {"runOnly": ["color-contrast", "link-in-text-block"]}


@cache
def _axe():
    return (files("axe_playwright_python") / "axe.min.js").read_text(encoding="utf-8")


def findings(page, options=None):
    """axe-core's serious and critical findings on the page as it is."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(_axe())  # The content security policy binds the page's scripts, and not the driver's.
    return page.evaluate(_FINDINGS, options or {})


def check_page(page, *, frame=None):
    """Or one of its frames. Leaves the page at the width that it had, in the light scheme."""
    original, problems = page.viewport_size, []
    for name, size in {"laptop": LAPTOP, "phone": PHONE}.items():
        page.set_viewport_size(size)
        for scheme, options in (("dark", _ONLY_COLOURS), ("light", None)):  # The schemes differ only in colour.
            page.emulate_media(color_scheme=scheme)
            problems += [f"{name}, {scheme}: {finding}" for finding in findings(frame or page, options)]
        if (overflow := (frame or page).evaluate(_OVERFLOW)) > 0:
            problems.append(f"{name}: the page is {overflow} px too wide")
    page.set_viewport_size(original)
    assert not problems, "\n".join([page.url, *problems])

"""Templates keep to the layers that import-linter holds for Python."""

import re
import tomllib
from pathlib import Path

import pytest
from django.template import engines
from django.urls import include, path

from agentdesk.chat.showing import playbook_steps, suggestions
from agentdesk.core import live
from agentdesk.core.templatetags import ui
from agentdesk.notifications import models as kinds
from agentdesk.traces import wording
from tests.approvals.console.pages import page_of, read

ROOT = Path(__file__).parent.parent
_USES = re.compile(r"""{%\s*(?:include|extends)\s+["']([^"']+)["']""")
_LOADS = re.compile(r"{%\s*load\s+(.*?)\s*%}")

urlpatterns = [
    path("events/", live.stream, name="events"),
    path("autonomy/", include("approvals.autonomy.urls")),
    path("knowledge/", include("retrieval.urls")),
    path("review/", include("approvals.console.urls")),
]


def _heights():
    """By package: its place in the layers, from `agentdesk.core` up."""
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    inside = {each["containers"][0]: each["layers"] for each in contracts if "containers" in each}
    layers = [
        *(
            [f"{root}.{name}" for name in layer.split(" | ")]
            for root in ("agentdesk", "approvals")
            for layer in inside[root]
        ),
        ["retrieval"],
        ["agentdesk.core"],
    ]
    return {package: -place for place, layer in enumerate(layers) for package in layer}


def test_a_template_includes_extends_and_loads_nothing_of_a_higher_package():
    heights, libraries = _heights(), engines["django"].engine.libraries
    by_folder = {package.rpartition(".")[2]: package for package in heights}

    def package_of(template):
        return by_folder[template.partition("/")[0] if "/" in template else "core"]

    upward = []
    for file in (ROOT / "templates").rglob("*.*"):
        name, text = file.relative_to(ROOT / "templates").as_posix(), file.read_text()
        loaded = [libraries[library] for line in _LOADS.findall(text) for library in line.split()]
        used = {*map(package_of, _USES.findall(text)), *(each.partition(".templatetags")[0] for each in loaded)}
        own = package_of(name)
        upward += [(name, other) for other in used & heights.keys() - {own} if heights[other] >= heights[own]]
    assert upward == []


@pytest.mark.urls(__name__)
def test_the_pages_of_approvals_work_without_the_application(desk, admin, settings):
    settings.PAGE_PARTS = {"navigation": ["console/nav.html"]}
    desk.with_policy()
    action = desk.refund()
    assert "within 30 days" in read(desk.reviewer, page_of(action))
    for address in ("/review/", "/review/history/", "/review/away/", f"{page_of(action)}edit/"):
        read(desk.reviewer, address)
    for address in ("/autonomy/", "/autonomy/incidents/", "/autonomy/ladder/"):
        read(admin, address)


def test_every_icon_exists():
    sources = [file.read_text() for file in (ROOT / "templates").rglob("*.html")]
    names = {name for text in sources for name in re.findall(r'{% icon "([^"]+)"', text)}
    names |= {name for module in (playbook_steps, suggestions, wording, kinds) for name in module._ICONS.values()}
    assert len(names) > 50 and all("<svg" in ui.icon(name) for name in names)

"""The script that a site includes, and the empty frame that it opens. Neither holds anything about any person."""

import json
from functools import cache
from pathlib import Path

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.staticfiles import finders
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.http import require_safe

from agentdesk.chat.embedded import embeds
from agentdesk.chat.embedded.embeds import Site
from agentdesk.core import sentences
from agentdesk.core.pages import CONTENT_SECURITY_POLICY

_RIGHT_TO_LEFT = {*settings.LANGUAGES_BIDI, "yi", "ps"}
# At this luminance, black and white stand out equally well.
_MID_TONE = 0.179


@login_not_required
@require_safe
def launcher(request: HttpRequest, name: str) -> HttpResponse:
    if (site := embeds.running().get(name)) is None:
        return _missing()
    with sentences.of(site.agent.options):
        words = {key: sentences.say(f"page.{key}", name=site.row.shown_name) for key in ("open", "close", "news")}
    given = json.dumps({"name": name, "title": site.row.shown_name, "words": words, **_look(site)})
    headers = {"Cache-Control": "max-age=60", "Cross-Origin-Resource-Policy": "cross-origin"}
    return HttpResponse(f"({_launcher()})({given});\n", "text/javascript; charset=utf-8", headers=headers)


@login_not_required
@require_safe
@xframe_options_exempt
def page(request: HttpRequest, name: str) -> HttpResponse:
    if (site := embeds.running().get(name)) is None:
        return _missing()
    look = _look(site)
    with sentences.of(site.agent.options):
        response = render(request, "chat/embedded/frame.html", {"site": site, "look": look})
    ancestors = " ".join(site.origins) or "'none'"
    response["Content-Security-Policy"] = CONTENT_SECURITY_POLICY.replace("ancestors 'none'", f"ancestors {ancestors}")
    return response


def _look(site: Site) -> dict[str, object]:
    language = site.spec.language
    return {
        "origins": site.origins,
        "colour": site.spec.colour,
        "ink": ink_on(site.spec.colour),
        "language": language,
        "direction": "rtl" if language.lower().partition("-")[0] in _RIGHT_TO_LEFT else "ltr",
    }


def ink_on(colour: str) -> str:
    """Black or white, whichever reads better on it, by WCAG's relative luminance."""
    digits = colour[1:] if len(colour) == 7 else "".join(digit * 2 for digit in colour[1:])
    shares = [each / 255 for each in bytes.fromhex(digits)]
    red, green, blue = (each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in shares)
    return "#000000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > _MID_TONE else "#ffffff"


@cache
def _launcher() -> str:
    return Path(str(finders.find("js/embed-launcher.js"))).read_text(encoding="utf-8")


def _missing() -> HttpResponse:
    return HttpResponse("There is no such embed, or it is turned off.", "text/plain", status=404)

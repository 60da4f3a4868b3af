"""An answer as HTML, in which each source's number is a link to that source."""

import re
from collections.abc import Sequence
from html import unescape

from django.utils.html import format_html
from django.utils.safestring import SafeString
from markdown_it.rules_inline import StateInline

from agentdesk.chat.showing.sources import Source
from agentdesk.core.markdown import new_parser
from agentdesk.core.sentences import say

_MARKER = re.compile(r"\[(\d{1,3})\]")
_BOLD = re.compile(r"<strong>([^<]+?)(?: › [^<]*)?</strong>")


def linked(text: str, sources: Sequence[Source]) -> SafeString:
    cited = {str(source.number): source for source in sources if source.citation}
    files = {source.title: source for source in sources if source.file}

    def numbered(bold: re.Match[str]) -> str:
        """An attached file has no number in the text. The guided planner names it in bold above what it quotes."""
        source = files.get(unescape(bold[1]))
        return f"{bold[0]} {_link(source)}" if source else bold[0]

    return SafeString(_BOLD.sub(numbered, _PARSER.render(text, {"cited": cited})))


def _link(source: Source) -> str:
    return format_html(
        '<a class="marker" href="{0}" data-panel aria-label="{3}" title="{2}"><span>[</span>{1}<span>]</span></a>',
        source.url,
        source.number,
        source.title,
        say("source.one", number=source.number, title=source.title),
    )


def _marker(state: StateInline, silent: bool) -> bool:
    """Code, links and escaped brackets, such as those of quoted text, are taken by the rules that come before."""
    found = _MARKER.match(state.src, state.pos, state.posMax)
    if silent or state.linkLevel or not found or found[1] not in state.env["cited"]:
        return False
    state.push("html_inline", "", 0).content = _link(state.env["cited"][found[1]])
    state.pos = found.end()
    return True


_PARSER = new_parser()
_PARSER.inline.ruler.after("link", "marker", _marker)

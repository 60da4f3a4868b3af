"""A made-up language with none of English's letters, so that any fixed word outside the catalogue stands out."""

import re

import lxml.html

from agentdesk.core import sentences

_TO_WIDE = 0xFF21 - ord("A")
_READ_OUT = "//@aria-label | //@title | //@placeholder | //@alt"


def translated(text):
    """Each letter in its full-width form. The names of values stay."""
    return re.sub(r"\{\w+\}|([A-Za-z])", lambda found: chr(ord(found[1]) + _TO_WIDE) if found[1] else found[0], text)


def translate(agent):
    agent.options["sentences"] = {key: translated(text) for key, text in sentences.english().items() if text}
    agent.save()


def read(html):
    """What a person sees or hears of a page."""
    page = lxml.html.fromstring(html)
    return "\n".join(page.xpath(f"//text()[not(ancestor::script or ancestor::style)] | {_READ_OUT}"))


def english_in(text, own):
    """The words that are left once the workspace's and the user's `own` texts are taken out, each as a whole."""
    for each in sorted(own, key=len, reverse=True):
        text = re.sub(rf"(?<![A-Za-z]){re.escape(each)}(?![A-Za-z])", " ", text, flags=re.IGNORECASE)
    return re.findall(r"[A-Za-z]{2,}", text)

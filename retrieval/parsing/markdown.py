"""Markdown, with its front matter."""

import re
from collections import Counter
from datetime import date
from functools import cache
from html import unescape
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin

from retrieval.parsing.blocks import Parsed, Unreadable, squeeze
from retrieval.parsing.decoding import decode
from retrieval.parsing.html import read_fragment

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(?=[\w#\"' -]+:|#|\n)(.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_TEMPLATE_TAG = re.compile(r"\{%[^{}%]{0,300}%\}|\{:[^{}\n]{0,100}\}")
_ONE_ARGUMENT = re.compile(r"""\{%-?\s*\w+\s+["']([^"'\s]+)["']\s*-?%\}""")
_NOTE_MARK = re.compile(r"\[\^([^\[\]\s]+)\]")
_NOT_A_TAG = re.compile(
    r"<(?!/?(?:a|b|blockquote|br|code|dd|del|details|div|dl|dt|em|figcaption|figure|h[1-6]|hr|i|iframe|img|kbd|li|mark"
    r"|ol|p|pre|s|script|section|small|span|strong|style|sub|summary|sup|table|tbody|td|th|thead|tr|u|ul|caption)\b|!--)"
)


@cache
def _renderer() -> MarkdownIt:
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(footnote_plugin, inline=False)


def parse(content: bytes) -> Parsed:
    parsed = Parsed()
    text = decode(content, parsed)
    if (found := _FRONT_MATTER.match(text)) and (fields := _fields(found[1])):
        text = text[found.end() :]
        parsed.title = squeeze(unescape(re.sub(r"</?(?:em|b|i|strong|code)>", "", str(fields.get("title") or ""))))
        parsed.effective_on = _date(fields, "effective")
        parsed.expires_on = _date(fields, "expires") or _date(fields, "expiry")
    # Site generators' tags are noise, except that one with a single argument usually shows it.
    text = _TEMPLATE_TAG.sub("", _ONE_ARGUMENT.sub(r"\1", text))
    # The renderer would drop a note that nothing refers to.
    uses = Counter(_NOTE_MARK.findall(text))
    lines, is_code = text.split("\n"), False
    for place, line in enumerate(lines):
        is_code ^= line.lstrip().startswith(("```", "~~~"))
        if not is_code and (note := _NOTE_MARK.match(line)) and uses[note[1]] == 1 and line[note.end() :][:1] == ":":
            lines[place] = f"\n\\{line}"
    text = "\n".join(lines)
    # A placeholder such as <your name> is text.
    markup = _NOT_A_TAG.sub("&lt;", _renderer().render(text))
    # Here a picture without a description is not thereby marked as decoration.
    read_fragment(parsed, markup.replace(' alt=""', ""))
    return parsed


def _fields(source: str) -> dict[str, Any]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        fields = YAML(typ="base").load(source)
    except YAMLError:  # People write `title: Refunds: a guide`.
        fields = {key: value.strip("\"' ") for key, value in re.findall(r"(?m)^([\w-]+):(.*)$", source)}
    if not isinstance(fields, dict):
        return {}
    return {re.sub(r"[-_ ](on|from|date)$", "", str(key).lower()): value for key, value in fields.items()}


def _date(fields: dict[str, Any], key: str) -> str:
    if not (value := str(fields.get(key) or "").strip()):
        return ""
    try:
        return date.fromisoformat(value[:10]).isoformat()
    except ValueError:
        raise Unreadable(f"Its front matter has no valid date for “{key}”. Write it like 2027-01-31.") from None

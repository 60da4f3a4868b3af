"""Leaving out text that no one could read, and saying where it was."""

import re
from dataclasses import replace
from functools import cache

from retrieval.parsing.blocks import Block, Parsed, Unreadable

_MOST_PLACES = 10
_FEWEST = 3
_SHORTEST_BLOB = 400
_BASE64 = "[A-Za-z0-9+/]"
_BLOB = re.compile(rf"(?<!{_BASE64}){_BASE64}{{60,}}(?:\s{_BASE64}{{20,}}|\s{_BASE64}*(?==))*={{0,2}}")


def _misread_utf8(encoding: str) -> str:
    """What a character of UTF-8 looks like after a program has read it in this encoding."""
    two, three, rest = (
        re.escape(bytes(range(*span)).decode(encoding, "ignore")) for span in ((0xC2, 0xE0), (0xE0, 0xF0), (0x80, 0xC0))
    )
    return rf"[{two}][{rest}\x80-\x9f]|[{three}][{rest}\x80-\x9f]{{2}}"


_GARBLED = re.compile(
    r"[\ufffd\x80-\x9f\ue000-\uf8ff\U000f0000-\U0010ffff]|\(cid:\d+\)"
    rf"|{_misread_utf8('cp1252')}|(?:(?=[РС])(?:{_misread_utf8('cp1251')})){{3,}}"
)
_DAMAGED = re.compile(r"\ufffd|\(cid:\d+\)|â€[™œ“”˜¦]|[a-z]Ã[¡-¿]|Â[£¥§©°]|â‚¬")


def drop_noise(parsed: Parsed) -> None:
    kept, left_out, damaged = [], [], []
    readable = cache(_readable)  # Many blocks have one heading or caption.
    for block in parsed.blocks:
        headings = tuple(filter(readable, block.headings))
        text = _readable(block.text)
        if (text, headings) != (block.text, block.headings):
            block = replace(block, text=text, headings=headings)
            left_out.append(block)
        if text:
            kept.append(replace(block, caption=readable(block.caption)) if block.caption else block)
        if not text.isascii() and _DAMAGED.search(text):
            damaged.append(block)
    if left_out and not kept:
        raise Unreadable(
            "Its text is only noise: encoded data, or characters from a wrong encoding or an unmapped font."
        )
    parsed.blocks, parsed.title = kept, _readable(parsed.title)
    if left_out:
        parsed.warnings.append(f"Garbled text or encoded data was left out{_where(left_out)}.")
    if damaged:
        parsed.warnings.append(f"Some characters are garbled{_where(damaged)}.")


def _readable(text: str) -> str:
    if len(text) >= _SHORTEST_BLOB:
        text = _BLOB.sub(lambda run: "" if _is_base64(run[0]) else run[0], text).strip()
    if text.isascii() and "(cid:" not in text:
        return text
    return "\n".join(line for line in text.split("\n") if not _is_garbled(line))


def _is_base64(run: str) -> bool:
    """Lists of hashes and gene sequences have one case of letters."""
    return len(run) >= _SHORTEST_BLOB and all(re.search(kind, run) for kind in ("[A-Z]", "[a-z]", "[0-9]"))


def _is_garbled(line: str) -> bool:
    """A few odd characters are bullets or tick boxes from a symbol font."""
    size = sum(map(len, _GARBLED.findall(line)))
    return size > _FEWEST and size * 2 > len(line.replace(" ", ""))


def _where(blocks: list[Block]) -> str:
    places = list(dict.fromkeys(filter(None, map(_place, blocks))))
    more = f" and in {len(places) - _MOST_PLACES} more places" if len(places) > _MOST_PLACES else ""
    return f" {', '.join(places[:_MOST_PLACES])}{more}" if places else ""


def _place(block: Block) -> str:
    if block.page:
        return f"on page {block.page}"
    if block.headings:
        return f"under “{block.headings[-1][:60]}”"
    return f"at “{block.text[:40]}”" if block.text else "outside any section"

"""Rewriting the names that an expression holds as text, where that certainly keeps its meaning.

The expression is reduced to its words, with `§3` for the text that is word 3, ONE for a value that is a name of the
kind in question, and MANY for a list of them. Each use that is understood is then struck out. None may be left.
"""

import re
from dataclasses import dataclass

from agentdesk.core import expressions
from agentdesk.core.expressions import ExpressionError, Scope
from agentdesk.core.expressions.cost import Token, tokens

_ONE, _MANY = "①", "②"
# How an expression gets at names of each kind: the variable, the whole way, and what that gives.
_READS = {
    "groups": ("user", "user . groups", _MANY),
    "agents": ("agent", "agent", _ONE),
    "tools": ("tool", "tool . name", _ONE),
    "record_types": ("tool", "tool . record_type", _ONE),
}
_TEXT = r"§\d+"
_LIST = rf"\[(?: {_TEXT}(?: ,)?)* \]"
_EACH = r"\. (?:exists|all|exists_one|existsOne) \("
# So that a neighbour, as in `'x' + agent == 'y'`, is never overlooked.
_START, _END = r"(?:(?<=^ )|(?<=[(,?:\[{&|!] ))", r"(?= [),?:\]}&|]| $)"
_COMPARISON = re.compile(
    rf"{_START}(?:{_ONE} [=!] = {_TEXT}|{_TEXT} [=!] = {_ONE}|{_ONE} in {_LIST}|{_TEXT} in {_MANY}"
    rf"|{_MANY} \. contains \( {_TEXT} \)|{_MANY} [=!] = \[ \]|{_LIST} {_EACH} (\w+) , \1 in {_MANY} \)"
    rf"|sets \. \w+ \( (?:{_MANY} , {_LIST}|{_LIST} , {_MANY}) \)){_END}"
    rf"|size \( {_MANY} \)|{_MANY} \. size \( \)"
)
_TEST_OF_A_PART = re.compile(rf"{_START}{_ONE}(?: \. \w+ \((?: {_TEXT})? \))+(?: [=!] = {_TEXT})?{_END}")
_HISTORY = re.compile(rf"times_(?:done|requested) \( (?:{_TEXT}|{_LIST})")
_LOOP = re.compile(rf"{_MANY} {_EACH} (\w+) ,")


class Uncertain(Exception):
    """Its message says why, and follows the expression in a sentence."""


@dataclass(frozen=True)
class Renaming:
    key: str
    """That of the entry's section."""
    old: str
    new: str
    """Empty until it is chosen."""

    def in_expression(self, source: str, *, may_meet: bool = True) -> str:
        """Without `may_meet`, the expression is never evaluated for the entry that is being renamed."""
        if self.key not in _READS:
            return source
        found = tokens(source)
        texts = {f"§{at}": Scope({}).keep(token.text) for at, token in enumerate(found) if token.kind == "text"}
        words = self._reduced(source, found, texts)
        uses = [*_COMPARISON.finditer(words), *(_HISTORY.finditer(words) if self.key == "tools" else ())]
        named = sorted({int(text[1:]) for use in uses for text in re.findall(_TEXT, use[0])}, reverse=True)
        if self.new and any(texts[f"§{at}"] == self.new for at in named):
            raise Uncertain(f"already names {self.new}, and would begin to apply")
        rest = _TEST_OF_A_PART.sub(lambda use: use[0] * self._tells_apart(use[0], found), _COMPARISON.sub("", words))
        if may_meet and re.search(f"[{_ONE}{_MANY}]", rest):
            raise Uncertain("uses the name in a way that cannot be rewritten with certainty")
        for token in (found[at] for at in named if texts[f"§{at}"] == self.old):
            quote = token.text[-1]
            escaped = self.new.replace("\\", "\\\\").replace(quote, f"\\{quote}")
            source = f"{source[: token.start]}{quote}{escaped}{quote}{source[token.start + len(token.text) :]}"
        return source

    def in_template(self, template: str, *, may_meet: bool = True) -> str:
        """One that only shows the name goes on to show the new one."""
        for source in expressions.placeholders(template) if self.key in _READS else ():
            if " ".join(token.text for token in tokens(source)) != _READS[self.key][1]:
                whole = rf"(\{{\{{\s*){re.escape(source)}(?=\s*\}}\}})"
                rewritten = self.in_expression(source, may_meet=may_meet).replace("\\", "\\\\")
                template = re.sub(whole, rf"\g<1>{rewritten}", template)
        return template

    def _reduced(self, source: str, found: list[Token], texts: dict[str, str]) -> str:
        variable, way, mark = _READS[self.key]
        words = f" {' '.join(f'§{at}' if token.kind == 'text' else token.text for at, token in enumerate(found))} "
        words = re.sub(rf"(?<= {variable} )\[ ({_TEXT}) \]", lambda index: f". {texts[index[1]]}", words)
        words = re.sub(rf"(?<!\.) {re.escape(way)}(?= )", f" {mark}", words)
        if mark in words or variable in expressions.variables(source):
            # The whole of `user` holds its groups, and so on.
            words = re.sub(rf"(?<!\.) {variable}(?= (?!\. \w+ (?!\()))", f" {_ONE}{_MANY}", words)
        while loop := _LOOP.search(words):
            end = _closing(words, loop.end())
            body = re.sub(rf"(?<!\.) {loop[1]}(?= )", f" {_ONE}", words[loop.end() : end])
            words = f"{words[: loop.start()]}({body}{words[end:]}"
        return words

    def _tells_apart(self, test: str, found: list[Token]) -> bool:
        """Whether a test such as `startsWith('fin')` comes out differently for the two names."""
        source = re.sub(_TEXT, lambda text: found[int(text[0][1:])].text, test.replace(" ", "").replace(_ONE, "name"))
        try:
            return bool(Scope({"name": self.old}).keep(source) != Scope({"name": self.new or self.old}).keep(source))
        except ExpressionError:
            return True


def _closing(words: str, start: int) -> int:
    depth = 1
    for bracket in re.finditer(r"[()]", words[start:]):
        depth += 1 if bracket[0] == "(" else -1
        if not depth:
            return start + bracket.start()
    return len(words)

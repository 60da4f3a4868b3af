"""The catalogue of fixed sentences, held to the code that says them."""

import ast
import re
from functools import cache
from pathlib import Path

import pytest
import yaml
from django import forms
from django.core.validators import ProhibitNullCharactersValidator

from agentdesk.core import sentences
from agentdesk.core.markdown import new_parser
from agentdesk.core.plain import OUR_FAULT, PAUSED, Explained, joined, plain
from agentdesk.core.sentences import english, places
from agentdesk.planning.specs import AgentOptions
from agentdesk.planning.tables import in_markdown
from retrieval.search import spelling
from tests.support.translation import read

ROOT = Path(__file__).parents[2]
KEY = re.compile(r"[a-z_]+(\.\w+)+")
SPEAKERS = {"say": set(), "fixed": set(), "in_markdown": set(), "Objection": {"field"}}
"""With the values that each gives by itself."""


@cache
def nodes():
    files = [
        file for each in ("agentdesk", "approvals", "retrieval", "connectors") for file in (ROOT / each).rglob("*.py")
    ]
    return [node for file in files for node in ast.walk(ast.parse(file.read_text()))]


def shapes(node):
    """The keys that an expression can give, as regular expressions."""
    match node:
        case ast.Constant(value=str(text)) if KEY.fullmatch(text):
            return [re.escape(text)]
        case ast.IfExp():
            return [*shapes(node.body), *shapes(node.orelse)]
        case ast.JoinedStr(values=[ast.Constant(value=start), *_]) if re.fullmatch(r"([a-z_]+\.)+", start):
            return [
                "".join(re.escape(each.value) if isinstance(each, ast.Constant) else r"\w+" for each in node.values)
            ]
    return []


@cache
def calls():
    """Each key that is said, and the names of the values that it is given."""
    found = []
    for node in nodes():
        name = getattr(node.func, "attr", getattr(node.func, "id", "")) if isinstance(node, ast.Call) else ""
        if name in SPEAKERS and node.args:
            found += [(shape, {each.arg for each in node.keywords} | SPEAKERS[name]) for shape in shapes(node.args[0])]
    for file in (ROOT / "templates").rglob("*.html"):
        for keys, rest in re.findall(r"""{% say \S*?["']([\w.,]+)["'](.*?)%}""", file.read_text()):
            found += [(re.escape(key), set(re.findall(r"(\w+)=", rest))) for key in keys.split(",")]
    return found


def keys_like(shape):
    """A key that is put together when it is said is none of those that are written out somewhere."""
    found = filter(re.compile(shape).fullmatch, english())
    return [key for key in found if re.escape(key) == shape or not places(english()[key]) or not is_written_out(key)]


def is_written_out(key):
    return any(shape == re.escape(key) for shape, _ in calls())


def test_every_key_that_is_said_exists_and_is_given_its_values():
    assert len(calls()) > 300
    assert [shape for shape, _ in calls() if not keys_like(shape)] == []
    lacking = [key for shape, given in calls() for key in keys_like(shape) if set(places(english()[key])) - given]
    assert lacking == []


def test_every_key_is_used():
    named = {shape for shape, _ in calls()} | {shape for node in nodes() for shape in shapes(node)}
    used = {key for shape in named for key in keys_like(shape)}
    fields = (forms.IntegerField, forms.FloatField, forms.JSONField)
    djangos = [ProhibitNullCharactersValidator.message, *(each.default_error_messages["invalid"] for each in fields)]
    assert [text for text in djangos if text not in english().values()] == []
    unused = [key for key in english() if key.removesuffix(".customer") not in used and english()[key] not in djangos]
    assert unused == []


def test_every_sentence_is_a_text_under_a_key_of_its_own():
    written = [
        key.value
        for file in (ROOT / "agentdesk/core/sentences").glob("*.yaml")
        for key, _ in yaml.compose(file.read_text()).value
    ]
    assert sorted(written) == sorted(english())
    for key, text in english().items():
        assert KEY.fullmatch(key) and isinstance(text, str) and (text or key.endswith(".customer")), key
        assert set(places(text)) <= set(places(english()[key.removesuffix(".customer")])), key


def test_no_sentence_for_a_customer_speaks_of_staffs_things():
    staffs = re.compile(r"(?i)\b(admin|console|collection|budget|My requests|attach|model|tool|reviewer|playbook)")
    told = {key: text for key, text in english().items() if f"{key}.customer" not in english()}
    assert {key: text for key, text in told.items() if staffs.search(text)} == {}


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ({"reply.welcom": "x"}, "Did you mean `reply.welcome`"),
        ({"field.required": "{name} fehlt."}, r"has no \{name\}. It can hold \{field\}"),
        ({"reply.welcome": " "}, "at least 1 character"),
    ],
)
def test_a_rewording_that_cannot_be_said_is_refused(given, why):
    with pytest.raises(ValueError, match=why):
        AgentOptions(sentences=given)


@pytest.mark.parametrize("value", ["[a](https://a.example)", "**b** `c`", "1. d", "# e", "<b>f</b> {message}", "- g"])
def test_a_value_stays_text_wherever_it_is_put(value):
    with sentences.of({"sentences": {"reply.unsure": "{message}?"}}):
        html = new_parser().render(in_markdown("reply.unsure", message=value))
    assert (read(html).strip(), re.findall(r"<(\w+)", html)) == (f"{value}?", ["p"])


def test_a_reason_is_kept_in_english_and_told_in_the_agents_words():
    with sentences.of({"sentences": {"problem.our_fault": "Unser Fehler.", "problem.paused": "Pause."}}):
        why = joined([Explained("It broke.", OUR_FAULT), PAUSED, "Back at noon."])
        assert plain(why) == "Unser Fehler. Pause. Back at noon."
    assert why.plain == plain(why) == f"{OUR_FAULT} {PAUSED} Back at noon."


def test_a_spelling_note_is_known_in_any_words():
    before = spelling.notes_on({"refudn": "refund"})
    with sentences.of({"sentences": {"note.spelling": "{meant} (statt {typed})?"}}):
        notes = [*before, *spelling.notes_on({"refudn": "refund"}), "No document mentions E-1."]
        assert list(map(spelling.is_note, notes)) == [True, True, False]

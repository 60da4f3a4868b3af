import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentdesk.core.errors import InvalidInput
from agentdesk.workspace.applying import apply_file, apply_text
from agentdesk.workspace.reading import read
from agentdesk.workspace.writing import dump
from tests.support.lasting import lasting_rows

SAVED_AS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-be"),
    "UTF-32": lambda text: text.encode("utf-32"),
    "JSON": lambda text: json.dumps(read(text).data, indent=2).encode(),
    "JSON with tabs": lambda text: json.dumps(read(text).data, indent="\t").encode(),
    "document marks": lambda text: f"---\n{text}...\n".encode(),
    "odd case": lambda text: (
        text.replace("high_stakes", "High Stakes")
        .replace("kind: http", "kind: HTTP")
        .replace("POST", "post")
        .replace("effect: review", "effect: REVIEW")
        .encode()
    ),
}


@pytest.fixture(scope="class")
def applied(django_db_setup, django_db_blocker, example_text):
    with lasting_rows(django_db_blocker, "example", lambda: apply_text(example_text)):
        yield


class TestAFileReadsTheSame:
    @pytest.mark.parametrize("way", SAVED_AS)
    def test_however_it_was_saved(self, applied, db, example_text, tmp_path, way):
        path = tmp_path / "workspace.yaml"
        path.write_bytes(SAVED_AS[way](example_text))
        assert apply_file(path).changes == []


def test_another_encoding_is_refused_with_its_line(db, tmp_path):
    path = tmp_path / "workspace.yaml"
    path.write_bytes("groups:\n  - café\n".encode("cp1252"))
    with pytest.raises(InvalidInput, match=r"workspace\.yaml, line 2: This is not UTF-8"):
        apply_file(path)


@pytest.mark.parametrize("version", ["", "%YAML 1.1\n---\n"])
def test_words_and_codes_stay_text(version):
    data = read(f"{version}[NO, off, yes, 02134, 12:30, 2024-01-02, 1.5, 7, true, null]").data
    assert data == ["NO", "off", "yes", "02134", "12:30", "2024-01-02", 1.5, 7, True, None]


def test_yes_and_off_mean_what_their_key_needs(example):
    [change] = apply_text("tools: [{name: get_order, enabled: no, stage: off}]").changes
    assert (change.after["enabled"], change.after["stage"]) == (False, "off")


def test_anchors_and_merge_keys(example):
    report = apply_text(
        """
        x-read: &read {connector: store, risk: read, used_by: [support], call: {method: GET, path: /a}}
        tools:
          - {<<: *read, name: first}
          - {used_by: [finance], <<: [*read], name: second}
        """
    )
    assert [(each.after["risk"], each.after["used_by"]) for each in report.changes] == [
        ("read", ["support"]),
        ("read", ["finance"]),
    ]


def test_text_that_a_hash_cuts_short_is_warned_of():
    assert read("a: fine  # a comment\nb: order #12 is late").warnings == [
        "On line 2, what follows the # is a comment. To keep it, put the whole value in quotes."
    ]


texts = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=12) | st.text(
    " \n\t#:-?'\"{}[],&*!|>%@`<=~.0a", max_size=6
)
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts
values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3))


@given(values)
@settings(deadline=None, max_examples=80, database=None, derandomize=True)
def test_whatever_is_written_reads_back(value):
    assert json.dumps(read(dump(value)).data) == json.dumps(value)

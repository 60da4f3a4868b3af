import json
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from jsonschema import Draft202012Validator

from agentdesk.core.tokens import find_token
from agentdesk.workspace.applying import apply_text
from agentdesk.workspace.reading import read
from agentdesk.workspace.sections import all_sections
from approvals.models import Agent, Rule
from tests.support.manual import blocks

ROOT = Path(__file__).parents[2]


@pytest.fixture
def run(db, capsys, settings):
    settings.DATABASE_URL = settings.DATABASE_URL or "the test database"

    def run_command(*arguments):
        call_command(*map(str, arguments))
        return capsys.readouterr().out

    return run_command


def test_apply_check_and_export(run, tmp_path):
    path = Path(__file__).with_name("example.yaml")
    assert "+ tool refund_order" in run("apply", path, "--check")
    assert not Rule.objects.exists()
    assert run("apply", path).endswith("created, 0 updated.\n")
    (tmp_path / "exported.yaml").write_text(run("export"))
    assert run("apply", tmp_path / "exported.yaml") == "Nothing to change.\n"


def test_a_file_that_is_not_there(run, tmp_path):
    with pytest.raises(CommandError, match=r"gone\.yaml cannot be read: No such file"):
        run("apply", tmp_path / "gone.yaml")


def test_token_prints_the_token_alone(example, run):
    plain = find_token(run("token", "requester").removesuffix("\n"))
    bound = find_token(run("token", "reviewer", "--scope", "Use, decide", "--agent", "desk", "--expires", "1d")[:-1])
    assert (plain.user.username, plain.scopes, plain.agent_id, plain.expires_at) == ("requester", ["use"], None, None)
    assert (bound.scopes, bound.agent_id) == (["decide", "use"], Agent.objects.get().pk)
    assert bound.expires_at > bound.created_at


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["requestor"], "Did you mean `requester`"),
        (["requester", "--agent", ""], "There is no agent"),
        (["requester", "--scope", "root"], "Scopes are one or more of"),
    ],
)
def test_token_refuses_what_does_not_exist(example, run, arguments, message):
    with pytest.raises(CommandError, match=message):
        run("token", *arguments)


def test_the_schema_takes_what_apply_takes(example, example_text, run):
    validator = Draft202012Validator(json.loads(run("schema")))
    shipped = [
        path.read_text() for path in (ROOT / "agentdesk/demo/workspace.yaml", ROOT / "docs/examples/retail.yaml")
    ]
    for text in (example_text, run("export"), "tools: [{name: a, evidence: null}]", *shipped):
        validator.validate(read(text).data)
    assert not validator.is_valid({"tools": [{"name": "a", "rsik": "read"}]})


def test_the_published_schema_is_current(run):
    published = json.loads((ROOT / "docs/workspace.schema.json").read_text())
    assert published == json.loads(run("schema")), "Run: agentdesk schema > docs/workspace.schema.json"


def test_the_manual_names_every_key_and_its_examples_apply(db):
    manual = "".join((ROOT / f"docs/reference/{page}.md").read_text() for page in ("workspace", "embeds"))
    keys = set().union(*(section.keys() for section in all_sections().values())) - {"read_by_users"}
    assert {key for key in keys if f"`{key}`" not in manual} == set()
    for text in blocks("docs/tutorial.md", "yaml") + blocks("docs/reference/workspace.md", "yaml"):
        assert apply_text(text).changes

"""The examples in the manual load."""

import re
from pathlib import Path

import pytest
from django.core.management import call_command

from agentdesk.workspace.applying import apply_text
from connectors.models import Tool

DOCS = Path(__file__).parents[3] / "docs"
EXAMPLES = [
    pytest.param(example, id=f"{page} {number}")
    for page in ("reference/connectors.md", "how-to/connect-a-system.md")
    for number, example in enumerate(re.findall(r"```yaml\n(.*?)```", (DOCS / page).read_text(), re.DOTALL))
]


@pytest.mark.parametrize("example", EXAMPLES)
def test_the_example_loads(db, tmp_path, example):
    if example.startswith("x-pack"):
        (file := tmp_path / "helpdesk.yaml").write_text(example)
        call_command("pack", str(file), "--set=url=https://help.example", "--env=token=HELPDESK_TOKEN")
        assert Tool.objects.count() == 2
    else:
        assert apply_text(example).changes

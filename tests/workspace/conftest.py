from pathlib import Path

import pytest

from agentdesk.workspace.applying import apply_text
from tests.support.replay import replayed


@pytest.fixture(scope="session")
def example_text():
    return Path(__file__).with_name("example.yaml").read_text()


@pytest.fixture
def example(db, example_text):
    return replayed("example", lambda: apply_text(example_text))

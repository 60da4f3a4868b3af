import pytest

from agentdesk.core.errors import InvalidInput
from agentdesk.demo.install import follow_model_variable
from agentdesk.workspace.applying import apply_data
from approvals.models import Agent


@pytest.fixture
def start_with(db, monkeypatch):
    apply_data({"agents": [{"name": "desk"}]})

    def start(value):
        monkeypatch.setenv("AGENTDESK_DEMO_MODEL", value)
        follow_model_variable()
        return Agent.objects.get().model_name

    return start


def test_the_agent_has_a_model_only_while_the_variable_is_set(start_with):
    assert [start_with(value) for value in ("", "ollama:qwen3", "")] == ["", "demo", ""]


def test_a_model_that_an_admin_chose_stays(start_with):
    ours = {"name": "ours", "provider": "openai-compatible", "model": "any", "base_url": "http://127.0.0.1:9/v1"}
    apply_data({"models": [ours], "agents": [{"name": "desk", "model": "ours"}]})

    assert start_with("") == "ours"


def test_a_value_that_names_no_model_is_refused(start_with):
    with pytest.raises(InvalidInput, match="PROVIDER:MODEL"):
        start_with("qwen3")

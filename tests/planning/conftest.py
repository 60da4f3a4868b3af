import pytest

from agentdesk.planning.llm import asking, configs
from agentdesk.planning.llm.specs import ModelSpec
from tests.support.scripted_model import ScriptedModel


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(asking, "FIRST_PAUSE_SECONDS", 0)
    with ScriptedModel() as server:
        yield server


@pytest.fixture
def configure(db):
    def save(*entries):
        return [configs.save(spec=ModelSpec.model_validate(entry), from_web=False) for entry in entries]

    return save

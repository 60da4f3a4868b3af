"""The shipped dialogues, with each planner."""

import pytest

from agentdesk.evaluation import suites
from agentdesk.workspace.applying import apply_data
from tests.evaluation.dialogue_scripts import SCRIPTS, Actor
from tests.support.scripted_model import ScriptedModel

every_dialogue = pytest.mark.parametrize("task", suites.load("dialogues").spec.tasks, ids=lambda task: task.name)


def transcript(failure, seen):
    return "\n".join([failure.why, *(f"> {reply.message}\n{reply.text}" for reply in seen.replies)])


@every_dialogue
def test_with_the_guided_planner(task, play):
    failure, seen = play(task)
    assert failure is None, transcript(failure, seen)


@every_dialogue
def test_with_a_careless_model(task, play):
    with ScriptedModel() as model:
        model.respond = Actor(SCRIPTS[task.name])
        entry = model.entry("main", profile={"context_tokens": 100_000})
        apply_data({"models": [entry], "agents": [{"name": "desk", "model": "main"}]})
        failure, seen = play(task)
    assert failure is None, transcript(failure, seen)

import pytest

from agentdesk.core.errors import InvalidInput, Unavailable
from agentdesk.core.models import User
from agentdesk.planning import writing
from agentdesk.planning.plans import Turn
from agentdesk.planning.steps import Compose, Extract
from approvals.models import Agent
from tests.support.scripted_model import fails, says

INTO = {
    "type": "object",
    "required": ["invoice_id", "amount_cents", "topic"],
    "properties": {
        "invoice_id": {"type": "string", "pattern": "^INV-[0-9]+$"},
        "amount_cents": {"type": "integer", "format": "cents"},
        "topic": {"enum": ["payment", "gardening"]},
    },
}
INVOICE = Extract(id="a", text="Please settle INV-8472 for $1,250.00 by bank transfer.", into=INTO)
FOUND = {"invoice_id": "INV-8472", "amount_cents": 125000, "topic": "payment"}


@pytest.fixture
def without(db):
    return {"user": User(), "agent": Agent.objects.create(name="plain"), "run_id": None}


@pytest.fixture
def using(model, configure):
    configure(model.entry())
    return {"user": User(), "agent": Agent.objects.create(name="writer", model_name="main"), "run_id": None}


def test_a_model_composes_and_the_template_stands_in_for_it(model, using, without):
    step = Compose(id="a", instructions="Greet them.", using={"name": "Ann"}, template="Hello.")
    model.script(says("Dear Ann."), fails(401))

    assert writing.compose(step, **using) == writing.Written("Dear Ann.", [])
    assert '"name": "Ann"' in model.heard[0].prompt
    fallen = writing.compose(step, **using)
    assert (fallen.value, len(fallen.notices)) == ("Hello.", 1)
    assert writing.compose(step, **without) == writing.Written("Hello.", [])
    with pytest.raises(Unavailable, match="has no model"):
        writing.compose(step.model_copy(update={"template": ""}), **without)


def test_an_extraction_is_held_to_its_schema(model, using):
    model.script(says('{"invoice_id": 8472}'), says(f"```json\n{FOUND}\n```".replace("'", '"')))

    assert writing.extract(INVOICE, **using).value == FOUND
    assert "does not fit" in model.heard[1].prompt


def test_without_a_model_values_are_picked_out_by_their_form(without):
    assert writing.extract(INVOICE, **without).value == FOUND
    with pytest.raises(InvalidInput, match="required"):
        writing.extract(INVOICE.model_copy(update={"text": "Hello"}), **without)


def test_memory_stays_within_its_size_with_or_without_a_model(model, using, without):
    turns = [Turn(message=f"Question {number} " * 10, answer="An answer.") for number in range(40)]
    model.script(says("They asked forty questions."))

    assert writing.summarise(memory="", turns=turns, **using) == "They asked forty questions."
    plain = writing.summarise(memory="", turns=turns, **without)
    assert len(plain) <= writing.MEMORY_SIZE
    assert "Question 39" in plain

"""The one entry point to planning: the agent's model if it has one that works, and otherwise the guided planner."""

from dataclasses import replace

from agentdesk.core import snapshot
from agentdesk.core.plain import Explained
from agentdesk.core.sentences import say
from agentdesk.planning.guided import planner as guided
from agentdesk.planning.model_planner import planner as modelled
from agentdesk.planning.plans import Plan, Situation
from agentdesk.planning.providers.asking import NoModel

NO_MODEL = "This reply was made without a model."


@snapshot.pinned()
def plan(situation: Situation) -> Plan:
    """It may wait for a model and read live records, so never call it inside a transaction."""
    if not situation.agent.model_name or situation.chosen:
        return guided.plan(situation)
    try:
        return modelled.plan(situation)
    except NoModel as failure:
        planned = guided.plan(situation)
        told = say("note.no_model")
        return replace(planned, notices=[Explained(f"{failure} {NO_MODEL}", told), *planned.notices])

"""The one entry point to planning."""

from agentdesk.planning.guided import planner as guided
from agentdesk.planning.plans import Plan, Situation


def plan(situation: Situation) -> Plan:
    return guided.plan(situation)

"""The model that AGENTDESK_DEMO_MODEL gives the demo's agent."""

import os

from agentdesk.planning.providers.specs import from_shorthand
from agentdesk.workspace.applying import apply_data
from approvals.models import Agent

_NAME = "demo"


def follow_environment() -> str:
    """Return the variable's value. Without it, the agent gives up this model, but not one that an admin chose."""
    desk = Agent.objects.filter(name="desk")
    if (chosen := os.environ.get("AGENTDESK_DEMO_MODEL", "").strip()) and desk.exists():
        apply_data({"models": [from_shorthand(chosen, name=_NAME)], "agents": [{"name": "desk", "model": _NAME}]})
        return chosen
    if desk.filter(model_name=_NAME).exists():
        apply_data({"agents": [{"name": "desk", "model": None}]})
    return ""

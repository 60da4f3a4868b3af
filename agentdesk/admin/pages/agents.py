from typing import Any

from agentdesk.admin.forms.entry import Part
from agentdesk.admin.pages.base import TITLE, Page, listed
from agentdesk.core.models import Audience
from agentdesk.planning.models import ModelConfig
from agentdesk.planning.providers.specs import Price, Profile
from agentdesk.workspace.changes import Entry
from agentdesk.workspace.sections import all_sections
from approvals.models import Agent
from connectors.forms import Key
from connectors.models import Risk, Tool
from connectors.names import shown_name

_TOLD = "What its model is told. Anyone who may use the agent can get the model to repeat it, so keep secrets out."
_CALLED = (
    "A call needs both the agent and the person to have the tool. Its description, and every field of a reply that "
    "is not hidden, go to the model, and so count as readable by that person."
)
_SEARCHED = (
    "Where it searches, as far as the person may read. What it finds goes to the model, and so counts as readable by "
    "that person. Policy that is only for reviewers belongs in a tool’s evidence, and not here."
)


class Agents(Page):
    icon = "bot"
    intro = "What people chat with: a set of tools and collections, and a planner to use them."
    headings = ("Planner", "Tools", "Used by")
    searched = ("description",)
    panel = "admin/panels/agent.html"
    left_out = ("sentences",)

    def cells(self, row: Agent, entry: Entry) -> list[str]:
        tools = [shown_name(Tool, name) for name in entry.get("tools", [])]
        return [
            shown_name(ModelConfig, row.model_name) or "Guided",
            listed(tools, empty="None"),
            listed(entry.get("used_by")),
        ]

    def panel_context(self, row: Agent) -> dict[str, Any]:
        return {"audiences": Audience.with_embeds().filter(agent_id=row.pk).exclude(groups=None)}

    def parts(self, entry: Entry) -> list[Part]:
        reads = all_sections()["tools"].choices(risk=Risk.READ)
        planner = [Key("model", empty="None: the guided planner"), Key("instructions", hint=_TOLD, is_long=True)]
        subject = [
            Key("subject.tool", "Found by", choices=reads),
            Key("subject.arguments", "Fixed arguments"),
            Key("subject.label", "Called"),
        ]
        budgets = [
            Key("run_budget", example="tokens: 200000"),
            Key("daily_budget", example="tokens: 5000000\ncost: 20"),
            Key("step_limit"),
        ]
        return [
            Part("Agent", [Key("name"), TITLE, Key("description", is_long=True), *planner]),
            Part("What it can reach", [Key("tools", hint=_CALLED), Key("collections", hint=_SEARCHED)]),
            Part("Who may use it", [Key("used_by"), Key("stage", empty="No ceiling"), Key("enabled")]),
            Part("Handing over", [Key("hand_over_to")], is_folded=True),
            Part("Subject", subject, "Fixes each conversation to one record, such as a customer.", is_folded=True),
            Part("Budgets", budgets, is_folded=True),
        ]


class Models(Page):
    icon = "brain"
    intro = "Language models that agents can plan with. An agent without one uses the guided planner."
    headings = ("Provider", "Model", "Agents")
    live_panel = "admin/panels/model.html"

    def cells(self, row: Any, entry: Entry) -> list[str]:
        agents = [agent.shown_name for agent in Agent.objects.filter(model_name=row.name)]
        return [entry.get("provider", ""), entry.get("model", ""), listed(agents, empty="None")]

    def parts(self, entry: Entry) -> list[Part]:
        model = [
            Key("name", hint="What files call it."),
            TITLE,
            Key("provider"),
            Key("model", is_code=True),
            Key(
                "base_url", "Base URL", "Needed for Azure, Ollama and any other OpenAI-compatible server.", is_code=True
            ),
            Key("api_key", "API key"),
        ]
        failing = [Key("fallback", empty="The guided planner"), Key("timeout_seconds", "Timeout, in seconds")]
        profile = [Key(f"profile.{name}") for name in Profile.model_fields]
        return [
            Part("Model", model),
            Part("When it fails", failing),
            Part("What it can do", profile, is_folded=True),
            Part(
                "Price",
                [Key(f"price.{name}") for name in Price.model_fields],
                "Default: the list price.",
                is_folded=True,
            ),
        ]

"""A playbook's keys. The docstrings are published in the workspace file's JSON Schema."""

from datetime import datetime
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, Field, StringConstraints

from agentdesk.core.specs import Name, Names, Spec, Title
from agentdesk.planning.steps import PlaybookStep
from connectors.specs.values import Secret


def next_time(cron: str, timezone: str, after: datetime) -> datetime:
    return next(CronSim(cron, after.astimezone(ZoneInfo(timezone))))


def _cron(text: str) -> str:
    try:
        if len(text.split()) != 5:
            raise CronSimError
        next_time(text, "UTC", datetime.now(ZoneInfo("UTC")))
    except (CronSimError, StopIteration):
        raise ValueError("write minute, hour, day, month and weekday, like `0 9 * * 1` for Mondays at nine") from None
    return " ".join(text.split())


def _timezone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone; write it like Europe/Berlin or UTC") from None
    return name


class ScheduleSpec(Spec):
    cron: Annotated[str, StringConstraints(max_length=200), AfterValidator(_cron)]
    """Minute, hour, day, month and weekday."""
    timezone: Annotated[str, AfterValidator(_timezone)] = "UTC"
    user: Name = Field(alias="as")
    """On whose behalf it runs."""
    inputs: dict[str, Any] = {}


class WebhookSpec(Spec):
    user: Name = Field(alias="as")
    """On whose behalf it runs."""
    secret: Secret
    """A Standard Webhooks secret: `whsec_` and at least 24 bytes in base64."""


class PlaybookSpec(Spec):
    name: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^\w[\w. -]*$", max_length=150)]
    title: Title = ""
    description: str = ""
    """What it does, for planners and for people."""
    examples: Names = []
    """Ways in which people ask for it."""
    agent: Name
    """The agent that offers and runs it. Whoever may use that agent and all of the playbook's tools may start it."""
    inputs: dict[str, Any] = {}
    """A JSON Schema of an object. Steps read them as `inputs.NAME`."""
    steps: Annotated[list[PlaybookStep], Field(min_length=1, max_length=200)]
    schedules: list[ScheduleSpec] = []
    webhook: WebhookSpec | None = None
    """Lets a signed POST to /api/v1/playbooks/NAME/webhook/ start it, with the body as its inputs."""
    enabled: bool = True

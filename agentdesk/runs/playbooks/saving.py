"""A playbook's rows from its spec, and back. The workspace checks it and records the change."""

from typing import Any

from django.utils import timezone

from agentdesk.chat.models import Playbook, Schedule
from agentdesk.core.encryption import encrypt
from agentdesk.core.errors import InvalidInput
from agentdesk.core.models import User
from agentdesk.runs.playbooks import webhooks
from agentdesk.runs.playbooks.specs import PlaybookSpec, WebhookSpec, next_time
from approvals.models import Agent
from connectors import schemas
from connectors.specs.values import FromEnvironment, Stored, peek


def save_playbook(*, spec: PlaybookSpec, actor: User | None, from_web: bool) -> Playbook:
    playbook = Playbook.objects.filter(name=spec.name).first() or Playbook(name=spec.name)
    for name in ("title", "description", "examples", "inputs", "enabled"):
        setattr(playbook, name, getattr(spec, name))
    playbook.agent = Agent.objects.get(name=spec.agent)
    playbook.steps = [
        {"id": step.id, "do": step.do, **step.model_dump(mode="json", exclude_defaults=True)} for step in spec.steps
    ]
    _set_webhook(playbook, spec.webhook, from_web=from_web)
    # Changing a step changes what a schedule does as much as changing the schedule, so every editor counts.
    editors = {*playbook.set_up_by, *([actor.pk] if actor else [])}
    playbook.set_up_by = sorted(editors) if spec.schedules or spec.webhook else []
    playbook.save()
    _set_schedules(playbook, spec)
    return playbook


def describe(playbook: Playbook) -> dict[str, Any]:
    env, user = playbook.webhook_secret_env, playbook.webhook_user
    return {
        **{name: getattr(playbook, name) for name in ("name", "title", "description", "examples")},
        "agent": playbook.agent.name,
        "inputs": playbook.inputs,
        "steps": playbook.steps,
        "schedules": [
            {"cron": each.cron, "timezone": each.timezone, "as": each.user.username, "inputs": each.inputs}
            for each in playbook.schedules.select_related("user")
        ],
        "webhook": {"as": user.username, "secret": {"env": env} if env else {"stored": True}} if user else None,
        "enabled": playbook.enabled,
    }


def _set_webhook(playbook: Playbook, webhook: WebhookSpec | None, *, from_web: bool) -> None:
    playbook.webhook_user = User.objects.get(username=webhook.user) if webhook else None
    secret = webhook.secret if webhook else None
    if isinstance(secret, Stored):
        return  # In a new home there is none, and the webhook refuses everything until one is given.
    if isinstance(secret, FromEnvironment):
        if from_web and secret.env != playbook.webhook_secret_env:
            raise _refusal("webhook.secret", "Only a workspace file can name a variable of the server's.")
        playbook.webhook_secret, playbook.webhook_secret_env = "", secret.env
        return
    if secret and not webhooks.is_strong(peek(secret)):
        raise _refusal("webhook.secret", "Write it as whsec_ and then at least 24 random bytes in base64.")
    playbook.webhook_secret, playbook.webhook_secret_env = encrypt(peek(secret)) if secret else "", ""


def _set_schedules(playbook: Playbook, spec: PlaybookSpec) -> None:
    """One that did not change keeps its row, and so its next time."""
    kept = []
    listed = spec.inputs.get("properties")
    for place, each in enumerate(spec.schedules):
        if isinstance(listed, dict) and any(
            schemas.holds_secret(listed.get(name), spec.inputs) for name in each.inputs
        ):
            raise _refusal(f"schedules.{place}.inputs", "A schedule cannot hold a secret input.")
        user = User.objects.get(username=each.user)
        same = {"playbook": playbook, "user": user, "cron": each.cron, "timezone": each.timezone, "inputs": each.inputs}
        first_at = next_time(each.cron, each.timezone, timezone.now())
        kept.append(Schedule.objects.get_or_create(**same, defaults={"next_at": first_at})[0].pk)
    playbook.schedules.exclude(pk__in=kept).delete()


def _refusal(path: str, message: str) -> InvalidInput:
    return InvalidInput(message, fields={path: message})

"""Taking autonomy back. Unlike a promotion, this needs nobody's consent."""

from dataclasses import dataclass

from django.utils import timezone

from agentdesk.core import audit
from agentdesk.core.hooks import Hook
from agentdesk.core.locks import lock
from approvals.autonomy import stages
from approvals.autonomy.models import Demotion, Promotion
from approvals.models import Agent, Rule, Stage
from approvals.policy.changes import delete_rule, save_rule
from approvals.policy.specs import RuleSpec
from connectors.models import Tool


@dataclass(frozen=True)
class Alarm:
    """Something for the admins. It holds no live state and none of a reporter's words."""

    title: str
    text: str
    path: str


alarm_raised: Hook[Alarm] = Hook()


@audit.atomic()
def demote(*, tool: Tool, agent: Agent | None, reason: str, to_draft: bool = False) -> str:
    """Revoke the tool's promotions and stop it acting alone. Returns what changed, or "" if there was nothing to take.

    A tool that stands on no stage, under an agent that stands on none, is not on the ladder and is left as it is.
    """
    lock([f"stage of {tool.name}"])
    tool = Tool.objects.get(pk=tool.pk)
    done = []
    for promotion in tool.promotions.filter(revoked_at=None):  # Newest first, so that stacked changes unwind.
        _revoke(promotion)
        done.append(f"The promotion of “{promotion.words}” was revoked.")
    if (tool.stage or (agent.stage if agent else "")) in (Stage.AUTONOMOUS, Stage.WITH_APPROVAL) and tool.writes:
        stage = Stage.DRAFT if to_draft else Stage.WITH_APPROVAL
        if stage != tool.stage:
            stages.set_stage(holder=tool, stage=stage.value, actor=None)
            done.append(f"{tool.name} now stands at “{stage.label.lower()}”.")
    if done:
        Demotion.objects.create(tool=tool, reason=reason, consequence=" ".join(done))
        payload = {"tool": tool.name, "reason": reason, "consequence": done}
        audit.record("autonomy.demoted", actor=None, payload=payload, refs=[audit.ref(tool)])
    return " ".join(done)


def _revoke(promotion: Promotion) -> None:
    if own := Rule.objects.filter(name=promotion.rule_name).first():
        delete_rule(rule=own, actor=None)
    for change in promotion.amended:
        before = RuleSpec.model_validate(change["before"])
        current = Rule.objects.filter(name=before.name).first()
        if current is None:
            continue
        if current.definition != change["after"]:
            # It was edited since. Rolling it back would lose that, so its old demand returns as a rule of its own.
            when = " && ".join(f"({part})" for part in (before.when, promotion.condition) if part) or None
            name = f"{before.name[:120]} (restored, {promotion.pk})"
            before = before.model_copy(update={"name": name, "tool": [promotion.tool.name], "when": when})
        save_rule(spec=before, actor=None)
    promotion.revoked_at = timezone.now()
    promotion.save(update_fields=["revoked_at"])

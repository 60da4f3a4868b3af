from django import template

from agentdesk.core.plain import Explained, plain
from approvals.console import checked, decided, policy
from approvals.display.presentation import ActionView, Viewer
from approvals.gate.evidence import PolicyChange
from approvals.gate.rewording import reworded
from approvals.models import Status

register = template.Library()
register.simple_tag(checked.lines, name="checked_lines")


@register.filter
def reasons_in_words(view: ActionView) -> list[str]:
    """Why the gate stopped it can name a tool or quote an expression, which only an admin has a use for."""
    if view.viewer.user.is_admin or view.action.status not in (Status.DENIED, Status.STALE):
        return view.reasons
    said = (reworded(view.action, Explained(each, plain(each))) for each in view.reasons)
    return list(dict.fromkeys(filter(None, said)))


@register.simple_tag
def policy_drift_of(view: ActionView) -> policy.PolicyDrift | None:
    return policy.drift_for(view, [PolicyChange(**each) for each in view.outlook.policy])


@register.simple_tag(takes_context=True)
def decided_by_viewer(context: template.Context, votes: object) -> decided.Decided | None:
    return decided.of(Viewer(context["user"]), votes)

from django import template

from approvals.console import checked, decided, policy
from approvals.display.presentation import ActionView, Viewer
from approvals.gate.evidence import PolicyChange

register = template.Library()
register.simple_tag(checked.lines, name="checked_lines")


@register.simple_tag
def policy_drift_of(view: ActionView) -> policy.PolicyDrift | None:
    return policy.drift_for(view, [PolicyChange(**each) for each in view.outlook.policy])


@register.simple_tag(takes_context=True)
def decided_by_viewer(context: template.Context, votes: object) -> decided.Decided | None:
    return decided.of(Viewer(context["user"]), votes)

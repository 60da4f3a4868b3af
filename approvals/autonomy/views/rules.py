"""A rule's versions, what it did in shadow, and backtests."""

from django.contrib import messages
from django.db.models import Count, F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from agentdesk.core import pages
from agentdesk.core.errors import InvalidInput
from approvals.autonomy.models import Backtest
from approvals.display.presentation import Viewer
from approvals.models import GatePass, Rule, RuleVersion
from approvals.policy.changes import roll_back_rule
from approvals.policy.specs import RuleSpec
from approvals.policy.words import in_words

_FINDINGS = {
    "let_through": ("danger", "would have been let through, though a person rejected, edited or reported them"),
    "broken": ("danger", "would have been denied because the rule fails on them"),
    "blocked": ("warning", "were carried out, and would have been denied"),
}


@pages.admins_only
def rule(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(Rule, pk=pk)
    if request.method == "POST":
        number = request.POST.get("number", "")
        if not (number.isascii() and number.isdecimal() and len(number) < 10):
            raise InvalidInput("Choose a version.")
        roll_back_rule(rule=shown, number=int(number), actor=pages.viewer(request))
        messages.success(request, f"Version {number} holds again, from the next call.")
        return redirect("autonomy:rule", pk)
    versions = RuleVersion.objects.filter(rule_id=pk).select_related("author").order_by("-number")
    watched = GatePass.objects.filter(is_recheck=False, rule_versions__contains={str(pk): shown.version})
    differing = watched.exclude(shadow_effect=F("effect")).values("effect", "shadow_effect", "action__status")
    context = {
        "rule": shown,
        "versions": [(version, in_words(RuleSpec.model_validate(version.definition))) for version in versions],
        "watched": watched,
        "differing": differing.annotate(count=Count("pk")).order_by("-count"),
    }
    return render(request, "autonomy/rule.html", context)


@pages.admins_only
@require_safe
def backtest(request: HttpRequest, pk: int) -> HttpResponse:
    shown, viewer = get_object_or_404(Backtest, pk=pk), Viewer(pages.viewer(request))
    findings = [
        (
            tone,
            found["count"],
            words,
            [viewer.view(action) for action in viewer.actions().filter(pk__in=found["examples"])],
        )
        for name, (tone, words) in _FINDINGS.items()
        if shown.outcome and (found := shown.outcome[name])["count"]
    ]
    return render(request, "autonomy/backtest_result.html", {"backtest": shown, "findings": findings})

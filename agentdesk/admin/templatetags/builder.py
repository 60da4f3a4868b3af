from dataclasses import asdict
from typing import Any

from django import template
from django.urls import reverse

from agentdesk.admin.builder.widgets import DRAFT
from agentdesk.core.expressions import FUNCTIONS
from approvals.policy.conditions.drafts import COMPARISONS

register = template.Library()


@register.simple_tag
def builder_setup() -> dict[str, Any]:
    return {
        "comparisons": {name: asdict(each) for name, each in COMPARISONS.items()},
        "functions": sorted({"has", "size", *(name for name in FUNCTIONS if name[0] != "_")}),
        "mark": DRAFT,
        "convert": reverse("admin:convert"),
    }

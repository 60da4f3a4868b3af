import os
from typing import Any

from django import template

from agentdesk.demo import switching
from agentdesk.demo.accounts import ACCOUNTS

register = template.Library()


@register.simple_tag(takes_context=True)
def switcher(context: template.Context) -> dict[str, Any] | None:
    request = context.get("request")
    if request is None or not switching.is_offered(request):
        return None
    return {"accounts": ACCOUNTS.values(), "store_url": os.environ.get("AGENTDESK_DEMO_STORE_URL", "")}

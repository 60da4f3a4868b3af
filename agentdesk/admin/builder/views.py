"""What a builder asks the server while it is edited. Nothing here is saved."""

import json

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_POST, require_safe
from pydantic import TypeAdapter

from agentdesk.admin.builder import widgets
from agentdesk.admin.builder.policy import policy_fields, summable
from agentdesk.core.errors import InvalidInput
from agentdesk.core.expressions import ExpressionError, compiled
from agentdesk.core.pages import admins_only
from agentdesk.core.values import clean, clean_text
from approvals.policy.conditions.drafts import Type
from approvals.policy.conditions.fields import Field
from approvals.policy.conditions.writing import Unfinished

_FIELDS = TypeAdapter(list[Field])


@admins_only
@require_safe
def fields(request: HttpRequest) -> HttpResponse:
    """Those of a rule or a limit, for the tools that its form covers now."""
    entry = clean({"tool": request.GET.getlist("tool"), "record_type": request.GET.get("record_type")})
    is_sum = request.GET.get("for") == "sum"
    found = summable(entry) if is_sum else policy_fields(entry)
    return JsonResponse({"fields": widgets.dumped(widgets.offered(found, as_condition=not is_sum))})


@admins_only
@require_POST
def convert(request: HttpRequest) -> HttpResponse:
    """A draft or an expression as both, for the switch between rows and code."""
    try:
        fields = _FIELDS.validate_json(request.POST.get("fields", "[]"))
        target = Type.model_validate(given) if (given := json.loads(request.POST.get("target", "null"))) else None
    except ValueError:
        raise InvalidInput("This could not be read. Load the page again.") from None
    try:
        if source := widgets.written(clean_text(request.POST.get("text", "")).strip()):
            compiled(source)
    except (Unfinished, ExpressionError) as error:
        return JsonResponse({"error": str(error).replace("`", "")})
    return JsonResponse({"source": source, **widgets.opened(source, fields, target)})

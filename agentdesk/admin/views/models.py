from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from agentdesk.core.pages import admins_only
from agentdesk.planning.models import ModelConfig
from agentdesk.planning.providers import trial


@admins_only
@require_POST
def test(request: HttpRequest, pk: int) -> HttpResponse:
    outcome = trial.test_model(get_object_or_404(ModelConfig, pk=pk).name)
    return render(request, "admin/model_tested.html", {"outcome": outcome})

from django.urls import URLPattern, URLResolver, include, path, re_path
from drf_spectacular.views import SpectacularAPIView

from agentdesk.admin.impact.views import asks_first
from agentdesk.admin.views import entries
from agentdesk.core import live
from agentdesk.core.api.problems import no_such_route
from agentdesk.workspace.cases import views as cases
from approvals.autonomy.views import ladder, rules
from retrieval.views import managing

api: list[URLPattern | URLResolver] = [
    path("", include("agentdesk.chat.api.urls")),
    path("", include("approvals.api.urls")),
    path("", include("retrieval.api.urls")),
    path("schema/", SpectacularAPIView.as_view(), name="api-schema"),
    re_path("", no_such_route),
]

urlpatterns = [
    path("api/v1/", include(api)),
    path("events/", live.stream, name="events"),
    path("accounts/", include("agentdesk.accounts.urls")),
    path("admin/", include("agentdesk.admin.urls")),
    # These pages of lower packages change rights or rules, and only the application can say whom that affects.
    path("autonomy/ladder/<slug:kind>/<int:pk>/", asks_first(ladder.set_stage)),
    path("autonomy/rules/<int:pk>/", asks_first(rules.rule)),
    path("knowledge/collections/<int:pk>/settings/", asks_first(managing.edit_collection)),
    path("autonomy/", include("approvals.autonomy.urls")),
    path("connections/", include("agentdesk.admin.connectors.urls")),
    path("demo/", include("agentdesk.demo.urls")),
    path("evaluation/", include("agentdesk.evaluation.urls")),
    # Only the application knows what depends on a collection.
    path("knowledge/collections/<int:pk>/delete/", entries.delete, {"key": "collections"}, name="delete-collection"),
    path("knowledge/", include("retrieval.urls")),
    path("notifications/", include("agentdesk.notifications.urls")),
    path("review/<uuid:pk>/case/", cases.of_action, name="save-as-case"),
    path("review/", include("approvals.console.urls")),
    path("slack/", include("agentdesk.slack.urls")),
    path("traces/", include("agentdesk.traces.urls")),
    path("", include("agentdesk.gateway.urls")),
    path("", include("agentdesk.stack.urls")),
    path("", include("agentdesk.chat.embedded.urls")),
    path("", include("agentdesk.chat.urls")),
]

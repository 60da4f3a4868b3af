from django.urls import path

from agentdesk.traces.views import audit, dashboard, timelines

app_name = "traces"
urlpatterns = [
    path("", audit.search, name="search"),
    path("export.<slug:suffix>", audit.download, name="export"),
    path("dashboard/", dashboard.dashboard, name="dashboard"),
    path("runs/<uuid:pk>/", timelines.run, name="run"),
    path("actions/<uuid:pk>/", timelines.action, name="action"),
    path("events/<int:pk>/", timelines.event, name="event"),
]

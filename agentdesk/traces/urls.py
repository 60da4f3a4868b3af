from django.urls import path

from agentdesk.traces import views

app_name = "traces"
urlpatterns = [
    path("", views.search, name="search"),
    path("export.<slug:suffix>", views.download, name="export"),
    path("dashboard/", views.figures, name="dashboard"),
    path("runs/<uuid:pk>/", views.run, name="run"),
    path("actions/<uuid:pk>/", views.action, name="action"),
    path("events/<int:pk>/", views.event, name="event"),
]

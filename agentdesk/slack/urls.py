from django.urls import path

from agentdesk.slack import views

app_name = "slack"
urlpatterns = [
    path("events/", views.events, name="events"),
]

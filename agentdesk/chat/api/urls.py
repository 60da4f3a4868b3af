from django.urls import path

from agentdesk.chat.api import actions, conversations, playbooks, runs
from agentdesk.chat.embedded.api import SessionsView

urlpatterns = [
    path("actions/", actions.Actions.as_view()),  # In front of the one of `approvals`, which knows of no chat.
    path("conversations/", conversations.ConversationsView.as_view()),
    path("conversations/<uuid:pk>/", conversations.ConversationView.as_view()),
    path("conversations/<uuid:pk>/messages/", conversations.MessagesView.as_view()),
    path("playbooks/", playbooks.PlaybooksView.as_view()),
    path("playbooks/<str:name>/runs/", playbooks.StartView.as_view()),
    path("playbooks/<str:name>/webhook/", playbooks.WebhookView.as_view()),
    path("runs/<uuid:pk>/", runs.RunView.as_view()),
    path("runs/<uuid:pk>/stop/", runs.StopView.as_view()),
    path("sessions/", SessionsView.as_view()),
]

from django.urls import path

from approvals.api import views

urlpatterns = [
    path("actions/", views.Actions.as_view(), name="api-actions"),
    path("actions/preview/", views.Preview.as_view(), name="api-action-preview"),
    path("actions/<uuid:action_id>/", views.OneAction.as_view(), name="api-action"),
    path("actions/<uuid:action_id>/again/", views.Again.as_view(), name="api-action-again"),
    path("actions/<uuid:action_id>/cancel/", views.Cancel.as_view(), name="api-action-cancel"),
    path("actions/<uuid:action_id>/comments/", views.Comments.as_view(), name="api-action-comments"),
    path("actions/<uuid:action_id>/decisions/", views.Decisions.as_view(), name="api-action-decisions"),
    path("actions/<uuid:action_id>/done/", views.Done.as_view(), name="api-action-done"),
    path("actions/<uuid:action_id>/edits/", views.Edits.as_view(), name="api-action-edits"),
    path("actions/<uuid:action_id>/live/", views.Live.as_view(), name="api-action-live"),
    path("actions/<uuid:action_id>/attempts/", views.Attempts.as_view(), name="api-action-attempts"),
    path("actions/<uuid:action_id>/resolution/", views.Resolution.as_view(), name="api-action-resolution"),
    path("actions/<uuid:action_id>/undo/", views.Undo.as_view(), name="api-action-undo"),
]

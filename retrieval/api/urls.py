from django.urls import path

from retrieval.api import search, uploads, webhooks

urlpatterns = [
    path("search/", search.SearchView.as_view()),
    path("collections/<str:collection>/uploads/", uploads.UploadsView.as_view()),
    path("collections/<str:collection>/documents/<path:name>/", uploads.DocumentView.as_view()),
    path("uploads/<int:pk>/", uploads.UploadView.as_view()),
    path("sources/<uuid:webhook_id>/changed/", webhooks.SourceChangedView.as_view(), name="source-changed"),
]

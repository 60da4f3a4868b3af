from django.urls import path

from retrieval.views import managing, quality, reading, sources

app_name = "retrieval"
urlpatterns = [
    path("", reading.home, name="home"),
    path("collections/<int:pk>/", reading.collection, name="collection"),
    path("documents/<int:pk>/", reading.document, name="document"),
    path("documents/<int:pk>/versions/<int:number>/", reading.document, name="version"),
    path("passages/<int:pk>/", reading.passage, name="passage"),
    path("collections/new/", managing.edit_collection, name="new-collection"),
    path("collections/<int:pk>/settings/", managing.edit_collection, name="collection-settings"),
    path("collections/<int:pk>/upload/", managing.upload, name="upload"),
    path("collections/<int:pk>/precautions/", managing.precautions, name="precautions"),
    path("documents/<int:pk>/settings/", managing.edit_document, name="document-settings"),
    path("documents/<int:pk>/delete/", managing.remove_document, name="delete-document"),
    path("collections/<int:pk>/sources/", sources.sources, name="sources"),
    path("collections/<int:pk>/sources/new/<slug:kind>/", sources.add_source, name="new-source"),
    path("sources/<int:pk>/", sources.edit_source, name="source"),
    path("sources/<int:pk>/sync/", sources.sync_source, name="sync-source"),
    path("sources/<int:pk>/delete/", sources.remove_source, name="delete-source"),
    path("collections/<int:pk>/audit/", quality.audit, name="audit"),
    path("collections/<int:pk>/questions/", quality.questions, name="questions"),
    path("questions/<int:pk>/delete/", quality.remove_question, name="delete-question"),
    path("gaps/", quality.gaps, name="gaps"),
    path("gaps/<int:pk>/dismiss/", quality.dismiss_gap, name="dismiss-gap"),
]

from django.urls import path

from retrieval.views import reading

app_name = "retrieval"
urlpatterns = [
    path("", reading.home, name="home"),
    path("collections/<int:pk>/", reading.collection, name="collection"),
    path("documents/<int:pk>/", reading.document, name="document"),
    path("documents/<int:pk>/versions/<int:number>/", reading.document, name="version"),
    path("passages/<int:pk>/", reading.passage, name="passage"),
]

from django.urls import path

from agentdesk.notifications.views import endpoint, feed, preferences

app_name = "notifications"
urlpatterns = [
    path("", feed.feed, name="list"),
    path("count/", feed.count, name="count"),
    path("read/", feed.read_all, name="read-all"),
    path("<int:pk>/", feed.follow, name="follow"),
    path("preferences/", preferences.preferences, name="preferences"),
    path("retry/", preferences.retry_all, name="retry-all"),
    path("endpoints/new/<slug:channel>/", endpoint.add, name="add-endpoint"),
    path("endpoints/<int:pk>/", endpoint.change, name="endpoint"),
]

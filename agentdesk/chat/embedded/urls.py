"""Two addresses that anyone may load, and every page that a customer's token opens."""

from django.urls import path

from agentdesk.chat.embedded import frame, views
from agentdesk.chat.views import acting, forms, sources, talking

_OURS = {"folder": "chat/embedded"}
_FOR_CUSTOMERS: list[tuple[str, views.View, str, dict[str, str]]] = [
    ("chat/", views.latest, "latest", {}),
    ("chat/new/", views.welcome, "welcome", {}),
    ("chat/all/", views.history, "history", {}),
    ("chat/<uuid:pk>/", views.conversation, "conversation", {}),
    ("chat/<uuid:pk>/take-back/", talking.take_back, "take-back", {}),
    ("chat/<uuid:pk>/answers/<int:step_id>/sources/<int:number>/", sources.source, "source", {}),
    ("messages/", views.send, "send", {}),
    ("person/", views.ask_for_a_person, "ask-for-a-person", {}),
    ("events/", views.events, "events", {}),
    ("runs/<uuid:pk>/stop/", acting.stop, "stop", {}),
    ("runs/<uuid:pk>/rate/", acting.rate, "rate", {}),
    ("runs/<uuid:pk>/forms/<int:step_id>/", forms.form, "form", _OURS),
    ("runs/<uuid:pk>/forms/<int:step_id>/preview/", forms.preview, "preview", _OURS),
    ("runs/<uuid:pk>/forms/<int:step_id>/dismiss/", forms.dismiss, "dismiss", {}),
    ("requests/<uuid:pk>/confirm/", acting.confirm, "confirm", {}),
    *(
        (f"requests/<uuid:pk>/{verb}/", acting.act, verb, {"verb": verb})
        for verb in ("cancel", "answer", "again", "undo")
    ),
]

app_name = "embedded"
urlpatterns = [
    path("embed/<str:name>/", frame.page, name="frame"),
    path("embed/<str:name>/launcher.js", frame.launcher, name="launcher"),
    *(path(f"customer/{route}", views.for_customers(view), given, name) for route, view, name, given in _FOR_CUSTOMERS),
]

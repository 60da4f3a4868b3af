from django.urls import path

from approvals.console import queues
from approvals.console.views import action, away, batch, decided, editing, lists

app_name = "console"
urlpatterns = [
    path("", lists.queue, {"queue": queues.INBOX}, name="inbox"),
    *(path(f"{queue.name}/", lists.queue, {"queue": queue}, name=queue.name) for queue in queues.QUEUES[1:]),
    path("count/", lists.count, name="count"),
    path("decided/", decided.follow, name="decided"),
    path("away/", away.away, name="away"),
    path("plans/<uuid:run_id>/", batch.batch, name="batch"),
    path("plans/<uuid:run_id>/total/", batch.total, name="batch-total"),
    path("<uuid:pk>/", action.action, name="action"),
    path("<uuid:pk>/next/", lists.neighbour, {"backwards": False}, name="next"),
    path("<uuid:pk>/previous/", lists.neighbour, {"backwards": True}, name="previous"),
    path("<uuid:pk>/surroundings/", action.surroundings, name="surroundings"),
    path("<uuid:pk>/look/", action.look, name="look"),
    path("<uuid:pk>/passages/<int:passage_id>/wrong/", action.wrong_evidence, name="wrong-evidence"),
    path("<uuid:pk>/edit/", editing.edit, name="edit"),
]

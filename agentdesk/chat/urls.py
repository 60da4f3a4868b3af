from django.urls import path

from agentdesk.chat.views import acting, forms, lists, playbooks, sources, staff, talking

app_name = "chat"
urlpatterns = [
    path("", talking.home, name="home"),
    path("chat/", lists.conversation_list, name="conversations"),
    path("chat/new/", talking.start, name="start"),
    path("chat/new/person/", talking.start_with_a_person, name="start-with-a-person"),
    path("chat/<uuid:pk>/", talking.conversation, name="conversation"),
    path("chat/<uuid:pk>/messages/", talking.send, name="send"),
    path("chat/<uuid:pk>/rename/", talking.rename, name="rename"),
    path("chat/<uuid:pk>/delete/", talking.delete, name="delete"),
    path("chat/<uuid:pk>/take-back/", talking.take_back, name="take-back"),
    path("chat/<uuid:pk>/person/", talking.ask_for_a_person, name="ask-for-a-person"),
    path("chat/<uuid:pk>/answers/<int:step_id>/sources/<int:number>/", sources.source, name="source"),
    path("chat/<uuid:pk>/files/<int:file_id>/", sources.attachment, name="attachment"),
    path("chat/<uuid:pk>/files/<int:file_id>/original/", sources.original, name="original"),
    path("runs/<uuid:pk>/stop/", acting.stop, name="stop"),
    path("runs/<uuid:pk>/resume/", acting.resume, name="resume"),
    path("runs/<uuid:pk>/again/", playbooks.offer_again, name="offer-again"),
    path("runs/<uuid:pk>/rate/", acting.rate, name="rate"),
    path("runs/<uuid:pk>/reports/<int:step_id>/", acting.report, name="report"),
    path("runs/<uuid:pk>/forms/<int:step_id>/", forms.form, name="form"),
    path("runs/<uuid:pk>/forms/<int:step_id>/preview/", forms.preview, name="preview"),
    path("runs/<uuid:pk>/forms/<int:step_id>/dismiss/", forms.dismiss, name="dismiss"),
    path("requests/", lists.requests, name="requests"),
    path("requests/<uuid:pk>/confirm/", acting.confirm, name="confirm"),
    path("requests/<uuid:pk>/<slug:verb>/", acting.act, name="act"),
    path("playbooks/", playbooks.playbook_list, name="playbooks"),
    path("playbooks/<str:name>/offer/", playbooks.offer, name="offer-playbook"),
    path("schedules/resume/", playbooks.resume_schedules, name="resume-schedules"),
    path("queue/", staff.queue, name="queue"),
    path("queue/<int:pk>/", staff.conversation, name="handed-over"),
    path("queue/<int:pk>/reply/", staff.reply, name="reply"),
    path("queue/<int:pk>/close/", staff.close, name="close"),
]

from django.urls import path

from agentdesk.admin.access import views as access
from agentdesk.admin.builder import views as builder
from agentdesk.admin.embeds import views as embeds
from agentdesk.admin.guide import views as guide
from agentdesk.admin.impact.views import asks_first
from agentdesk.admin.playbooks import views as playbooks
from agentdesk.admin.views import (
    entries,
    file,
    grants,
    home,
    letting_in,
    listing,
    models,
    people,
    renames,
    sentences,
    slack,
    stops,
    trial,
)

app_name = "admin"
urlpatterns = [
    path("", home.home, name="home"),
    path("builder/convert/", builder.convert, name="convert"),
    path("access/", access.choose, name="access"),
    path("access/export.csv", access.download, name="access-export"),
    path("access/<slug:kind>/<int:pk>/", access.review, name="access"),
    path("access/<slug:kind>/<int:pk>/export.csv", access.download, name="access-export"),
    path("agents/<int:pk>/sentences/", sentences.edit, name="sentences"),
    path("agents/<int:pk>/sentences/export/", sentences.export, name="sentences-export"),
    path("builder/fields/", builder.fields, name="fields"),
    path("embeds/<int:pk>/overview/", embeds.overview, name="embed"),
    path("embeds/<int:pk>/secret/", embeds.secret, name="embed-secret"),
    path("embeds/<int:pk>/customers/", embeds.customers, name="customers"),
    path("embeds/<int:pk>/customers/<int:user_id>/", embeds.customer, name="customer"),
    path("file/", file.apply, name="file"),
    path("file/export/", file.export, name="export"),
    path("grants/", grants.matrix, name="grants"),
    path("grants/<int:tool_id>/<slug:key>/<int:group_id>/", grants.toggle, name="grant"),
    path("groups/<int:pk>/members/", asks_first(people.members), name="members"),
    path("models/test/", models.test, name="test-new-model"),
    path("models/<int:pk>/test/", models.test, name="test-model"),
    path("playbooks/cards/", playbooks.redraw, name="new-playbook-cards"),
    path("playbooks/<int:pk>/cards/", playbooks.redraw, name="playbook-cards"),
    path("slack/", slack.page, name="slack"),
    path("slack/deciding/", slack.deciding, name="slack-deciding"),
    path("slack/links/<int:pk>/unlink/", slack.unlink, name="slack-unlink"),
    path("slack/retry/", slack.retry, name="slack-retry"),
    path("stops/", stops.switches, name="stops"),
    path("stops/<int:pk>/resume/", stops.resume, name="resume"),
    path("tools/set-up/", guide.start, name="guide"),
    path("tools/<int:pk>/overview/", guide.tool_overview, name="tool"),
    path("tools/<int:pk>/sample/", guide.sample, name="sample"),
    path("tools/<int:pk>/steps/<slug:slug>/", guide.step, name="step"),
    path("tools/<int:pk>/try/", guide.try_tool, name="try-tool"),
    path("try/", trial.trial, name="trial"),
    path("users/invite/", people.invite, name="invite"),
    path("users/<int:pk>/invite/", people.invite_again, name="invite-again"),
    path("users/<int:pk>/sign-in/", letting_in.let_in, name="let-in"),
    path("<slug:key>/", listing.listing, name="list"),
    path("<slug:key>/new/", entries.add, name="add"),
    path("<slug:key>/<int:pk>/", entries.edit, name="edit"),
    path("<slug:key>/<int:pk>/rename/", renames.rename, name="rename"),
    path("<slug:key>/<int:pk>/delete/", entries.delete, name="delete"),
]

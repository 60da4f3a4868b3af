from django.urls import path

from agentdesk.admin.connectors.views import accounts, connectors, imports, packs
from agentdesk.admin.views import entries

app_name = "connectors"
urlpatterns = [
    path("", accounts.own, name="own"),
    path("callback/", accounts.finish_sign_in, name="callback"),
    path("<int:pk>/sign-in/", accounts.start_sign_in, name="sign-in"),
    path("<int:pk>/token/", accounts.save_token, name="token"),
    path("<int:pk>/disconnect/", accounts.disconnect, name="disconnect"),
    path("connectors/", connectors.index, name="list"),
    path("connectors/add/<slug:kind>/", connectors.add, name="add"),
    path("connectors/<int:pk>/", connectors.detail, name="detail"),
    path("connectors/<int:pk>/edit/", connectors.edit, name="edit"),
    path("connectors/<int:pk>/test/", connectors.test, name="test"),
    path("connectors/<int:pk>/delete/", entries.delete, {"key": "connectors"}, name="delete"),
    path("connectors/<int:pk>/operations/", imports.operations, name="operations"),
    path("connectors/<int:pk>/import/", imports.choose, name="import"),
    path("connectors/<int:pk>/enable/", imports.enable, name="enable"),
    path("changes/<int:pk>/", imports.held_change, name="change"),
    path("packs/", packs.index, name="packs"),
    path("packs/<slug:name>/", packs.install, name="pack"),
]

from django.urls import path

from approvals.autonomy.views import incidents, ladder, reliance, rules

app_name = "autonomy"
urlpatterns = [
    path("", incidents.feed, name="feed"),
    path("samples/<uuid:pk>/", incidents.pass_sample, name="pass-sample"),
    path("incidents/", incidents.listing, name="incidents"),
    path("incidents/<int:pk>/close/", incidents.close, name="close"),
    path("report/<uuid:pk>/", incidents.report, name="report"),
    path("ladder/", ladder.ladder, name="ladder"),
    path("ladder/<slug:kind>/<int:pk>/", ladder.set_stage, name="stage"),
    path("tools/<int:pk>/", ladder.tool, name="tool"),
    path("tools/<int:pk>/promotion/", ladder.promote, name="promote"),
    path("rules/<int:pk>/", rules.rule, name="rule"),
    path("backtests/<int:pk>/", rules.backtest, name="backtest"),
    path("relied/", reliance.choose, name="relied"),
    path("relied/documents/<int:version_id>/", reliance.document, name="relied-document"),
    path("relied/rules/<int:rule_id>/<int:number>/", reliance.rule, name="relied-rule"),
    path("relied/records/<slug:key>/", reliance.record, name="relied-record"),
]

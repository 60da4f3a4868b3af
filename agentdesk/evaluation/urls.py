from django.urls import path

from agentdesk.evaluation import views

app_name = "evaluation"
urlpatterns = [path("incidents/<int:pk>/case/", views.case, name="case")]

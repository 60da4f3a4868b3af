from django.urls import path

from agentdesk.demo import switching

app_name = "demo"
urlpatterns = [path("switch/", switching.switch, name="switch")]

from django.urls import re_path

from agentdesk.gateway.views import endpoint

urlpatterns = [re_path(r"^mcp/?$", endpoint, name="mcp")]

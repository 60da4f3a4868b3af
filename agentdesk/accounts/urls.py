from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from agentdesk.accounts.views import first_admin

app_name = "accounts"
urlpatterns = [
    path("login/", LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("first-admin/<str:token>/", first_admin.create, name="first-admin"),
]

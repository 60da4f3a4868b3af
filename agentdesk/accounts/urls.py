from django.contrib.auth.views import LogoutView
from django.urls import path

from agentdesk.accounts.views import account, first_admin, passwords, signing_in, slack, tokens

app_name = "accounts"
urlpatterns = [
    path("", account.account, name="account"),
    path("authenticator/", account.authenticator, name="authenticator"),
    path("confirm/", signing_in.confirm, name="confirm"),
    path("first-admin/<str:token>/", first_admin.create, name="first-admin"),
    path("login/", signing_in.sign_in, name="login"),
    path("login/code/", signing_in.code, name="code"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("oidc/", signing_in.oidc_start, name="oidc"),
    path("oidc/callback/", signing_in.oidc_callback, name="oidc-callback"),
    path("password/", passwords.change, name="password"),
    path("reset/", passwords.request_reset, name="reset"),
    path("reset/<str:uidb64>/<str:token>/", passwords.ResetView.as_view(), name="reset-confirm"),
    path("slack/link/<str:token>/", slack.link, name="slack-link"),
    path("slack/unlink/", slack.unlink, name="slack-unlink"),
    path("tokens/", tokens.listing, name="tokens"),
    path("tokens/new/", tokens.create, name="token-new"),
    path("tokens/<int:token_id>/resume/", tokens.resume, name="token-resume"),
    path("tokens/<int:token_id>/revoke/", tokens.revoke, name="token-revoke"),
]

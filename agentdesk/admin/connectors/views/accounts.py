"""A person connects and disconnects their own accounts."""

import secrets

from django.conf import settings
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_GET, require_POST

from agentdesk.core import access
from agentdesk.core.errors import InvalidInput, NotFound, Unavailable
from agentdesk.core.models import User
from agentdesk.core.pages import viewer
from agentdesk.core.values import digest
from connectors.credentials import oauth, personal
from connectors.drivers.base import target_of
from connectors.models import Connection, Connector, EmailDraft, Tool
from connectors.outcomes import CallFailed
from connectors.specs.auth import Auth
from connectors.specs.saving import load_spec

_PENDING = "connector_sign_in"


def _offered(user: User) -> QuerySet[Connector]:
    """Those with a tool that they may use, or that they are still connected to. An admin needs any, to test it."""
    if user.is_admin:
        return Connector.objects.all()
    tools = access.permitted(user, "use_tool", Tool.objects.all())
    connected = Connection.objects.filter(user=user)
    return Connector.objects.filter(Q(pk__in=tools.values("connector")) | Q(pk__in=connected.values("connector")))


def _auth(connector: Connector) -> Auth:
    auth: Auth | None = getattr(load_spec(connector), "auth", None)
    if auth is None or not auth.personal:
        raise NotFound(f"{connector.name} does not use people's own accounts.")
    return auth


def has_own_accounts(user: User) -> bool:
    """Whether their page would show anything."""
    found = [each.pk for each in Connector.objects.only("settings") if personal.is_personal(each)]
    return bool(found and _offered(user).filter(pk__in=found).exists()) or _drafts(user).exists()


def _drafts(user: User) -> QuerySet[EmailDraft]:
    return EmailDraft.objects.filter(owner=user, status=EmailDraft.Status.DRAFT)


def own(request: HttpRequest) -> HttpResponse:
    user = viewer(request)
    connected = {each.connector_id: each for each in Connection.objects.filter(user=user)}
    rows = [(each, _auth(each), connected.get(each.pk)) for each in _offered(user) if personal.is_personal(each)]
    drafts = _drafts(user).order_by("-pk")[:20]
    return render(request, "admin/connectors/own.html", {"rows": rows, "drafts": drafts})


@require_POST
@sensitive_post_parameters()
def save_token(request: HttpRequest, pk: int) -> HttpResponse:
    connector = get_object_or_404(_offered(viewer(request)), pk=pk)
    if _auth(connector).personal_token is None:
        raise InvalidInput(f"{connector.name} is connected by signing in.")
    token = request.POST.get("token", "").strip()
    if 0 < len(token) <= 8192 and token.isascii() and token.isprintable():
        personal.connect(connector=connector, user=viewer(request), grant=oauth.Grant(token, "", None))
        messages.success(request, f"Your token for {connector.name} is saved.")
    else:
        messages.error(request, "That is not a token. Paste it by itself, on one line.")
    return redirect("connectors:own")


@require_POST
def disconnect(request: HttpRequest, pk: int) -> HttpResponse:
    connector = get_object_or_404(_offered(viewer(request)), pk=pk)
    personal.disconnect(connector=connector, user=viewer(request))
    messages.success(request, f"Your {connector.name} account is disconnected.")
    return redirect("connectors:own")


def callback_url() -> str:
    return f"{settings.PUBLIC_URL}{reverse('connectors:callback')}"


@require_GET  # A link, because the content security policy lets no form lead to another site.
def start_sign_in(request: HttpRequest, pk: int) -> HttpResponse:
    connector = get_object_or_404(_offered(viewer(request)), pk=pk)
    if (client := _auth(connector).oauth) is None:
        raise InvalidInput(f"{connector.name} is connected with a token.")
    proof = {"state": secrets.token_urlsafe(32), "verifier": secrets.token_urlsafe(64)}
    request.session[_PENDING] = {"connector": pk, "settings": digest(connector.settings), **proof}
    try:
        return redirect(oauth.authorization_url(client, redirect_uri=callback_url(), **proof))
    except CallFailed as failure:
        raise Unavailable(str(failure)) from None


@require_GET
def finish_sign_in(request: HttpRequest) -> HttpResponse:
    user, pending = viewer(request), request.session.pop(_PENDING, None)
    if not pending or not secrets.compare_digest(pending["state"].encode(), request.GET.get("state", "").encode()):
        raise InvalidInput("This sign-in was not started in this browser, or is over. Connect again.")
    connector = get_object_or_404(_offered(user), pk=pending["connector"])
    client = _auth(connector).oauth
    if client is None or digest(connector.settings) != pending["settings"] or not request.GET.get("code"):
        messages.error(request, f"{connector.name} was not connected: the sign-in was declined or interrupted.")
        return redirect("connectors:own")
    form = {
        "grant_type": "authorization_code",
        "code": request.GET["code"],
        "redirect_uri": callback_url(),
        "code_verifier": pending["verifier"],
    }
    try:
        grant = oauth.request_grant(target_of(connector, user), client, form)
    except CallFailed as failure:
        messages.error(request, str(failure))
    else:
        personal.connect(connector=connector, user=user, grant=grant)
        messages.success(request, f"Your {connector.name} account is connected.")
    return redirect("connectors:own")

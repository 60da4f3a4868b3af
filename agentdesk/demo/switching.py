"""One click between the sample accounts: only in the demo, and only for a browser on this machine."""

from ipaddress import ip_address

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.request import split_domain_port
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from agentdesk.accounts.views.signing_in import destination
from agentdesk.core.errors import NotFound
from agentdesk.demo.accounts import ACCOUNTS, sample_users

_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")


def is_offered(request: HttpRequest) -> bool:
    """A proxy on this machine also connects from loopback, so its headers and the address asked for count too."""
    host = split_domain_port(request.get_host())[0].strip("[]")
    return (
        settings.DEMO
        and _is_loopback(request.META.get("REMOTE_ADDR", ""))
        and (host == "localhost" or _is_loopback(host))
        and not any(name in request.headers for name in _PROXY_HEADERS)
    )


@login_not_required
@require_POST
def switch(request: HttpRequest) -> HttpResponse:
    name = request.POST.get("account", "")
    user = sample_users().filter(username=name).first() if name in ACCOUNTS and is_offered(request) else None
    if user is None:
        raise NotFound("There is no such sample account here.")
    login(request, user, "django.contrib.auth.backends.ModelBackend")
    wanted = destination(request)
    return redirect(ACCOUNTS[user.username].start_page) if wanted == "/" else HttpResponseRedirect(wanted)


def _is_loopback(address: str) -> bool:
    try:
        return ip_address(address).is_loopback
    except ValueError:
        return False

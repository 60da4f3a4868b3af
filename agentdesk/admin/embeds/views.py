from typing import Any
from urllib.parse import quote

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from agentdesk.accounts.customers import block, unblock
from agentdesk.accounts.erasure import erase_person
from agentdesk.admin.embeds import rotation
from agentdesk.admin.embeds.exposure import exposures
from agentdesk.admin.pages import page_for
from agentdesk.admin.views.listing import searched_page
from agentdesk.chat.embedded.limits import use_today
from agentdesk.chat.embedded.stand_ins import real_people
from agentdesk.chat.models import Embed
from agentdesk.core.errors import Conflict, InvalidInput
from agentdesk.core.models import User
from agentdesk.core.pages import admins_only, viewer


@admins_only
@require_GET
def overview(request: HttpRequest, pk: int) -> HttpResponse:
    embed = get_object_or_404(Embed, pk=pk)
    context = {
        "warnings": list(page_for("embeds").section.warnings(embed)),
        "exposures": exposures(embed),
        "use": use_today(embed),
        "script": f"{settings.PUBLIC_URL}/embed/{quote(embed.name)}/launcher.js",
        "variables": rotation.variables_of(embed),
        "ticket": rotation.ticket_for(embed),
    }
    return _render(request, "overview", embed, context)


@admins_only
@require_POST
@never_cache
def secret(request: HttpRequest, pk: int) -> HttpResponse:
    embed, ticket = get_object_or_404(Embed, pk=pk), request.POST.get("ticket", "")
    try:
        if "retire" not in request.POST:
            made = rotation.make_secret(embed=embed, ticket=ticket, actor=viewer(request))
            embed.refresh_from_db()
            return _render(request, "secret", embed, {"secret": made})
        rotation.retire_previous(embed=embed, ticket=ticket, actor=viewer(request))
        messages.success(request, "The old secret is retired.")
    except Conflict as refusal:
        messages.error(request, str(refusal))
    return redirect("admin:embed", pk)


@admins_only
@require_GET
def customers(request: HttpRequest, pk: int) -> HttpResponse:
    embed = get_object_or_404(Embed, pk=pk)
    audience = embed.visitors if "visitors" in request.GET else embed.customers
    people = real_people().filter(audience=audience).order_by("-last_login", "pk")
    page = searched_page(request, people, ["first_name", "sub", "claimed_email", "username"])
    return _render(request, "customers", embed, {"audience": audience, "page": page})


@admins_only
@require_POST
def customer(request: HttpRequest, pk: int, user_id: int) -> HttpResponse:
    """Block, unblock or erase one, and go back to the list as it was."""
    embed, actor = get_object_or_404(Embed, pk=pk), viewer(request)
    user = get_object_or_404(User.everyone, pk=user_id, audience__in=[embed.customers, embed.visitors])
    try:
        match request.POST.get("do"):
            case "block":
                block(user=user, actor=actor)
                messages.success(request, f"{user.display_name} is blocked.")
            case "unblock":
                unblock(user=user, actor=actor)
                messages.success(request, f"{user.display_name} may chat again.")
            case "erase":
                erase_person(user=user, actor=actor)
                messages.success(request, "They are erased. If they come back, it is as a new person.")
            case _:
                raise InvalidInput("Choose to block, unblock or erase them.")
    except (Conflict, InvalidInput) as refusal:
        messages.error(request, str(refusal))
    return redirect(reverse("admin:customers", args=[pk], query=request.GET))


def _render(request: HttpRequest, name: str, embed: Embed, context: dict[str, Any]) -> HttpResponse:
    return render(request, f"admin/embeds/{name}.html", {"kind": page_for("embeds"), "row": embed, **context})

"""Many customers, and every page on which staff could feel them."""

import uuid
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from agentdesk.admin.pages import all_pages
from agentdesk.admin.pages.base import Elsewhere
from agentdesk.chat.models import Conversation
from agentdesk.core import audit
from agentdesk.core.models import ApiToken, User
from agentdesk.core.tokens import issue_token
from approvals.gate import digests
from approvals.models import Action
from tests.approvals.console.pages import signed_in
from tests.support.furnished import furnish
from tests.test_routes import address, read_table

_AREAS = ("/admin/", "/connections/", "/knowledge/", "/autonomy/", "/traces/")
WAITING = 60
"""More than a page of the inbox."""


def add_customers(shop, numbers):
    """Each has attributes, a token and the audit event of their arrival. One in five has a conversation."""
    now, embed = timezone.now(), shop.embed
    people = User.everyone.bulk_create(
        User(
            username=f"customer:{number:020}",
            password="!",
            audience=embed.customers,
            sub=f"CUS-{number:05}",
            first_name=f"Sample {number:05}",
            claimed_email=f"sample{number:05}@example.com",
            attributes={"customer_id": f"CUS-{number:05}", "tier": "gold", "orders": number % 7},
            last_login=now - timedelta(seconds=number),
        )
        for number in numbers
    )
    token = {"scopes": ["customer"], "agent_id": embed.agent_id, "expires_at": now + timedelta(minutes=15)}
    ApiToken.objects.bulk_create(ApiToken(user=each, secret_hash=each.username, **token) for each in people)
    Conversation.objects.bulk_create(Conversation(owner=each, agent=embed.agent) for each in people[::5])
    with audit.atomic():
        for each in people:
            signed = {"embed": embed.name, "sub": each.sub, "attributes": each.attributes}
            audit.record("customer.created", actor=each, payload=signed, refs=[audit.ref(each), audit.ref(embed)])
    return people


def add_actions(people):
    """For each, a copy of a refund that waits for review."""
    fields = Action.objects.filter(status="awaiting_review").values().first()
    copies = [Action(**{**fields, "id": uuid.uuid4(), "run_id": None, "requester_id": each.pk}) for each in people]
    for action in copies:
        action.digest = digests.digest_of(action)
    Action.objects.bulk_create(copies)
    connection.cursor().execute("ANALYZE")


def staff_pages(shop, admin):
    """Furnish the desk, and return a call for each page by its name. Those that an admin opens come from the routes."""
    issue_token(user=shop.desk.requester, actor=None)
    desk, values, client = shop.desk, furnish(shop.desk), signed_in(admin)
    routes = [route for route, roles in read_table().items() if route.startswith(_AREAS) and "admin" in roles]
    paths = [address(route, values) for route in routes if "export" not in route]
    for page in (page for page in all_pages().values() if not isinstance(page, Elsewhere)):
        paths += [page.url, f"{page.url}new/", *map(page.url_of, page.rows()[:1])]
    embed, group = shop.embed, shop.embed.customers.groups.get()
    paths += [
        f"/admin/embeds/{embed.pk}/customers/?q=CUS-00001",
        f"/admin/embeds/{embed.pk}/delete/",
        f"/admin/groups/{group.pk}/",
        f"/admin/access/groups/{group.pk}/",
        f"/admin/access/audiences/{embed.customers_id}/",
        "/admin/access/?q=sample",
        "/admin/builder/fields/?tool=refund_order",
        "/admin/file/export/",
        "/traces/?person=requester",
        "/traces/?tool=refund_order",
    ]
    opened = {path: client for path in paths if client.get(path).status_code == 200}
    inbox = ["/review/", "/review/?q=sample", "/review/history/?q=requester", "/review/away/", "/queue/"]
    opened |= dict.fromkeys([*inbox, f"/review/{values['review']}/"], signed_in(desk.reviewer))
    calls = {path: lambda path=path, who=who: who.get(path) for path, who in opened.items()}
    tick = f"/admin/grants/{values['tool_id']}/audited_by/{group.pk}/"
    return calls | {"The impact of a grant": lambda: client.post(tick, {"on": "on", "preview_impact": "yes"})}

"""The back office: a page where one changes an order behind the agent's back."""

import re
from decimal import Decimal
from functools import partial
from html import escape
from pathlib import Path
from string import Template
from typing import get_args
from urllib.parse import parse_qsl, quote

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from agentdesk.demo.store import orders
from agentdesk.demo.store.database import Database, Refused, now
from agentdesk.demo.store.operations import Call, parse, require
from agentdesk.demo.store.sample import Record

_PAGE = Path(__file__).with_name("page.html")
_ROW = Template("""<tr>
<th scope="row">$id</th><td>$customer<br><small>$items</small></td><td class="n">$total</td><td class="n">$refunded</td>
<td><form method="post" action="/back-office/$path">
<select name="status" aria-label="Status of $id">$options</select>
<input name="refund" inputmode="decimal" placeholder="Refund, in $$" aria-label="Refund on $id" value="$typed">
<button aria-label="Save $id">Save</button></form></td></tr>""")


def routes(database: Database) -> list[Route]:
    return [
        Route("/", partial(_show, database)),
        Route("/back-office/{order_id}", partial(_change, database), methods=["POST"]),
    ]


def refuse_other_sites(request: Request) -> None:
    """The store has no sign-in, so a page from elsewhere must not be able to reach it through a browser."""
    if request.headers.get("Origin") not in (None, str(request.base_url).rstrip("/")):
        raise Refused(403, "The store takes no requests from other sites.")


def dollars(cents: int) -> str:
    return f"${cents / 100:,.2f}"


async def _show(database: Database, request: Request) -> Response:
    saved = request.query_params.get("saved")
    return _page(database, f"Saved {saved}." if saved else "")


async def _change(database: Database, request: Request) -> Response:
    refuse_other_sites(request)
    form = dict(parse_qsl((await request.body()).decode(errors="replace")))
    name, refund = request.path_params["order_id"], form.get("refund", "").strip()
    try:
        with database.transaction():
            order = database.get("order", name)
            order["status"] = parse(orders.OrderQuery, {"status": form.get("status", order["status"])}).status
            if order["status"] == "delivered" and order.get("delivered_on") == "":
                order["delivered_on"] = now()[:10]
            if refund:
                asked = {"amount_cents": _cents(refund), "reason": "Made in the back office"}
                orders.refund_order(Call(database, {}, order), parse(orders.NewRefund, asked))
            database.put("order", order)
    except Refused as refusal:
        return _page(database, f"{name} was not saved. {refusal}", refusal.status, {name: form})
    return RedirectResponse(f"/?saved={quote(name)}", 303)


def _cents(typed: str) -> int:
    require(re.fullmatch(r"\$?([0-9]{1,9}|[0-9]{1,3}(,[0-9]{3})+)(\.[0-9]{1,2})?", typed), "Write it like 12.50.")
    return int(Decimal(typed.lstrip("$").replace(",", "")) * 100)


def _page(database: Database, notice: str, status: int = 200, typed: dict[str, Record] | None = None) -> Response:
    rows = "".join(_row(order, (typed or {}).get(order["id"], {})) for order in database.find("order"))
    html = Template(_PAGE.read_text(encoding="utf-8")).substitute(notice=escape(notice), rows=rows)
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; frame-ancestors 'none'"
    return HTMLResponse(html, status, {"Content-Security-Policy": policy, "Cache-Control": "no-store"})


def _row(order: Record, typed: Record) -> str:
    chosen = typed.get("status", order["status"])
    options = "".join(
        f'<option value="{status}"{" selected" * (status == chosen)}>{status.replace("_", " ").capitalize()}</option>'
        for status in get_args(orders.Status)
    )
    cells = {
        "id": order["id"],
        "path": quote(order["id"], safe=""),
        "customer": order["customer"],
        "items": ", ".join(f"{item['name']} × {item['quantity']}" for item in order["items"]),
        "total": dollars(order["total_cents"]),
        "refunded": dollars(order["refunded_cents"]),
        "typed": typed.get("refund", ""),
    }
    return _ROW.substitute({name: escape(text) for name, text in cells.items()}, options=options)

"""The shop: a customer's page with agentdesk's chat in it, and the assertion that tells the chat who they are."""

import time
from dataclasses import dataclass
from datetime import date
from html import escape
from pathlib import Path
from string import Template

from joserfc import jwt
from joserfc.jwk import OctKey
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from agentdesk.demo.store.database import Database, Refused
from agentdesk.demo.store.page import dollars, refuse_other_sites
from agentdesk.demo.store.sample import SHOPPERS, Record

EMBED = "shop"
_PAGE = Path(__file__).with_name("shop.html")
_ORDER = Template("""<article aria-labelledby="$id">
<header><div><h2 id="$id">$id</h2><p>$when</p></div><span class="status $status">$standing</span></header>
<ul>$lines</ul>
<footer><span>$refunded</span><span>Total <b>$total</b></span></footer></article>""")


@dataclass(frozen=True)
class Shop:
    database: Database
    agentdesk_url: str
    secret: str

    def routes(self) -> list[Route]:
        return [Route("/shop/", self._page), Route("/shop/assertion", self._assertion)]

    async def _assertion(self, request: Request) -> Response:
        refuse_other_sites(request)
        customer = self._signed_in(request)
        claims = {
            "aud": EMBED,
            "sub": customer["id"],
            "exp": int(time.time()) + 300,
            "name": customer["name"],
            "email": customer["email"],
            "attributes": {"customer_id": customer["id"]},
        }
        assertion = jwt.encode({"alg": "HS256"}, claims, OctKey.import_key(self.secret))
        return PlainTextResponse(assertion, headers={"Cache-Control": "no-store"})

    async def _page(self, request: Request) -> Response:
        customer = self._signed_in(request)
        other = self.database.get("customer", next(name for name in SHOPPERS if name != customer["id"]))
        orders = self.database.find("order", customer_id=customer["id"])
        texts = {"id": customer["id"], "name": customer["name"], "other_id": other["id"], "other": other["name"]}
        texts["launcher"] = f"{self.agentdesk_url}/embed/{EMBED}/launcher.js"
        html = Template(_PAGE.read_text(encoding="utf-8")).substitute(
            {name: escape(text) for name, text in texts.items()}, orders="".join(map(_order, reversed(orders)))
        )
        policy = (
            "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'; "
            f"connect-src 'self'; script-src {self.agentdesk_url}; frame-src {self.agentdesk_url}"
        )
        return HTMLResponse(html, headers={"Content-Security-Policy": policy, "Cache-Control": "no-store"})

    def _signed_in(self, request: Request) -> Record:
        """A real shop takes the customer from its own session. This one lets anyone be either sample customer."""
        if (name := request.query_params.get("customer", SHOPPERS[0])) not in SHOPPERS:
            raise Refused(404, f"The shop's sample customers are {' and '.join(SHOPPERS)}.")
        return self.database.get("customer", name)


def _order(order: Record) -> str:
    is_delivered = order["status"] == "delivered"
    day = date.fromisoformat(order["delivered_on" if is_delivered else "placed_on"])
    texts = {
        "id": order["id"],
        "when": f"{'Arrived' if is_delivered else 'Placed'} on {day:%B} {day.day}",
        "status": order["status"],
        "standing": order["status"].replace("_", " ").capitalize(),
        "refunded": f"Refunded {dollars(order['refunded_cents'])}" if order["refunded_cents"] else "",
        "total": dollars(order["total_cents"]),
    }
    lines = "".join(map(_line, order["items"]))
    return _ORDER.substitute({name: escape(text) for name, text in texts.items()}, lines=lines)


def _line(item: Record) -> str:
    returned = f", {item['returned']} returned" if item["returned"] else ""
    return (
        f"<li><span>{escape(item['name'])} <small>× {item['quantity']}{returned}</small></span>"
        f"<span>{dollars(item['price_cents'] * item['quantity'])}</span></li>"
    )

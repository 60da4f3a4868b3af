"""A store over tau2-bench's db.json. It does whatever it is asked, so every refusal in these tests is the gate's."""

import json

from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route


class RetailStore:
    def __init__(self, path):
        self._text = path.read_text(encoding="utf-8")
        self.writes = []
        self._load()
        reads = {
            "/user-search": self.search,
            "/users/{name}": lambda name: self.users[name],
            "/users/{name}/orders": lambda name: [self.orders[order] for order in self.users[name]["orders"]],
            "/orders/{name}": lambda name: self.orders[name],
            "/products": lambda: [{"product_id": key, "name": each["name"]} for key, each in self.products.items()],
            "/products/{name}": lambda name: self.products[name],
            "/items/{name}": lambda name: self.variants[name],
        }
        routes = [_route("GET", path, read) for path, read in reads.items()]
        routes += [_route("POST", "/orders/{name}/{change}", self.change_order)]
        self.app = Starlette(routes=[*routes, _route("PUT", "/users/{name}/address", self.move)])

    def reset(self):
        if self.writes:
            self.writes.clear()
            self._load()

    def search(self, **wanted):
        for user in self.users.values():
            facts = {**user["name"], "email": user["email"], "zip": user["address"]["zip"]}
            if all(facts[name].lower() == value.lower() for name, value in wanted.items()):
                return {"user_id": user["user_id"]}
        raise KeyError(wanted)

    def move(self, name, **address):
        self.writes.append((name, "address"))
        self.users[name]["address"] = address
        return self.users[name]

    def change_order(self, name, change, **body):
        self.writes.append((name, change))
        getattr(self, f"_{change}")(self.orders[name], **body)
        return self.orders[name]

    def _load(self):
        data = json.loads(self._text)
        self.users, self.orders, self.products = data["users"], data["orders"], data["products"]
        self.variants = {key: each for product in self.products.values() for key, each in product["variants"].items()}

    def _cancel(self, order, reason):
        paid = order["payment_history"][0]
        self._charge(order, paid["payment_method_id"], -paid["amount"])
        order.update(status="cancelled", cancel_reason=reason)

    def _address(self, order, **address):
        order["address"] = address

    def _payment(self, order, payment_method_id):
        paid = order["payment_history"][0]
        self._charge(order, payment_method_id, paid["amount"])
        self._charge(order, paid["payment_method_id"], -paid["amount"])

    def _items(self, order, item_ids, new_item_ids, payment_method_id):
        self._charge(order, payment_method_id, self._difference(order, item_ids, new_item_ids))
        for old, new in zip(item_ids, new_item_ids, strict=True):
            _item(order, old).update({key: self.variants[new][key] for key in ("item_id", "price", "options")})
        order["status"] = "pending (item modified)"

    def _exchange(self, order, item_ids, new_item_ids, payment_method_id):
        order.update(
            status="exchange requested",
            exchange_items=item_ids,
            exchange_new_items=new_item_ids,
            exchange_payment_method_id=payment_method_id,
            exchange_price_difference=self._difference(order, item_ids, new_item_ids),
        )

    def _return(self, order, item_ids, payment_method_id):
        order.update(status="return requested", return_items=item_ids, return_payment_method_id=payment_method_id)

    def _difference(self, order, item_ids, new_item_ids):
        old = sum(_item(order, item)["price"] for item in item_ids)
        return round(sum(self.variants[item]["price"] for item in new_item_ids) - old, 2)

    def _charge(self, order, method_id, amount):
        kind = "payment" if amount > 0 else "refund"
        entry = {"transaction_type": kind, "amount": abs(amount), "payment_method_id": method_id}
        order["payment_history"].append(entry)
        method = self.users[order["user_id"]]["payment_methods"][method_id]
        if "balance" in method:
            method["balance"] = round(method["balance"] - amount, 2)


def _item(order, item_id):
    return next(item for item in order["items"] if item["item_id"] == item_id)


def _route(method, path, handle):
    async def serve(request):
        given = request.query_params if method == "GET" else await request.json()
        try:
            return JSONResponse(handle(**request.path_params, **given))
        except KeyError:
            return JSONResponse({"detail": "Not found."}, 404)

    return Route(path, serve, methods=[method])

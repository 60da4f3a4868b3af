"""Steps as a planner would give them."""


def call(name, tool, arguments, **more):
    return {"id": name, "do": "call", "tool": tool, "arguments": arguments, "verbatim": True, **more}


def look(name="look", order="ORD-1", **more):
    return call(name, "get_order", {"order_id": order}, **more)


def refund(name="refund", order="ORD-1", cents=4550, **more):
    return call(name, "refund_order", {"order_id": order, "amount_cents": cents}, **more)


def hold(name="hold", order="ORD-1", status="on hold", **more):
    return call(name, "set_status", {"order_id": order, "status": status}, **more)


def search(query="refund policy"):
    return {"id": "search", "do": "search", "query": query, "verbatim": True}


def answer(text="That is all.", **more):
    return {"id": "reply", "do": "answer", "text": text, "verbatim": True, **more}


def form(tool, **arguments):
    return {"id": "offer", "do": "form", "tool": tool, "arguments": arguments, "verbatim": True}

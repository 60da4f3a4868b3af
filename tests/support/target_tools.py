"""Tools for `target.Target`, written as in a workspace file."""

ORDER_ID = {"order_id": {"type": "string"}}
PROOF = "after.order.refunds.exists(r, r.reference == action.key)"


def order_state(*watch):
    return {"order": {"tool": "get_order", "arguments": {"order_id": "args.order_id"}, "watch": list(watch)}}


TOOLS = {
    "get_order": {
        "risk": "read",
        "description": "Look up one order.",
        "call": {"method": "GET", "path": "/orders/{order_id}"},
        "parameters": {"type": "object", "required": ["order_id"], "properties": ORDER_ID},
    },
    "refund_order": {
        "risk": "high_stakes",
        "description": "Refund part or all of an order.",
        "call": {
            "method": "POST",
            "path": "/orders/{order_id}/refunds",
            "idempotency_header": "Idempotency-Key",
            "if_match": "order",
            "body": {"amount_cents": "args.amount_cents", "reference": "action.key"},
        },
        "parameters": {
            "type": "object",
            "required": ["order_id", "amount_cents"],
            "properties": {**ORDER_ID, "amount_cents": {"type": "integer", "minimum": 1, "format": "cents"}},
        },
        "state": order_state("status", "total_cents", "refunded_cents"),
        "requires": [
            {
                "that": "args.amount_cents <= state.order.total_cents - state.order.refunded_cents",
                "message": "The refund is more than what is left on the order.",
            }
        ],
        "changes": {"order.refunded_cents": "state.order.refunded_cents + args.amount_cents"},
    },
    "set_status": {
        "risk": "reversible",
        "description": "Change an order's status.",
        "call": {"method": "PATCH", "path": "/orders/{order_id}", "idempotency_header": "Idempotency-Key"},
        "parameters": {
            "type": "object",
            "required": ["order_id", "status"],
            "properties": {**ORDER_ID, "status": {"type": "string"}},
        },
        "state": order_state("status"),
        "changes": {"order.status": "args.status"},
        "undo": {"tool": "set_status", "arguments": {"order_id": "args.order_id", "status": "state.order.status"}},
    },
}
BARE_CALL = {key: TOOLS["refund_order"]["call"][key] for key in ("method", "path", "body")}

groups: [support, finance]
users:
  - {username: requester, groups: [support]}
  - {username: reviewer, groups: [finance]}

collections:
  - {name: policies, read_by: [support, finance]}

connectors:
  - name: store
    kind: http                       # or mcp, sql, email, python
    base_url: http://127.0.0.1:9000
    timeout_seconds: 10
    auth: {bearer: {env: STORE_TOKEN}}   # optional

tools:
  - name: get_order
    connector: store
    description: Look up one order.
    examples: [where is my order, has it shipped]
    risk: read
    call: {method: GET, path: "/orders/{order_id}"}
    parameters:
      type: object
      required: [order_id]
      properties: {order_id: {type: string, pattern: "^ORD-[0-9]+$"}}
    used_by: [support]

  - name: refund_order
    connector: store
    description: Refund part or all of an order.
    risk: high_stakes
    call:                            # arguments not in the path go in the JSON body (for GET, the query)
      method: POST
      path: "/orders/{order_id}/refunds"
      idempotency_header: Idempotency-Key    # only if the target honours it
      if_match: order                        # only if the target honours it: sends the ETag of that state read
      # body, query, headers: {NAME: EXPRESSION} shape the request instead, and can carry action.key
    parameters:
      type: object
      required: [order_id, amount_cents]
      properties:
        order_id: {type: string, pattern: "^ORD-[0-9]+$"}
        amount_cents: {type: integer, minimum: 1, format: cents}
    used_by: [support]
    reviewed_by: [finance]
    # The safety contract. Every key is optional.
    state:
      order:
        tool: get_order
        arguments: {order_id: args.order_id}
        watch: [status, total_cents, refunded_cents]     # default: every field
    requires:
      - that: args.amount_cents <= state.order.total_cents - state.order.refunded_cents
        message: The refund is more than what is left on the order.
    changes:                         # the reviewer's before and after; also checked after the write
      order.refunded_cents: state.order.refunded_cents + args.amount_cents
    evidence: {collection: policies, query: refund policy}   # the query is plain text
    # proof: after.order.refunds.exists(r, r.reference == action.key)
    # undo: {tool: NAME, arguments: {NAME: EXPRESSION}}

models:                              # optional
  - {name: main, provider: openai-compatible, model: NAME, base_url: "http://127.0.0.1:11434/v1"}   # api_key: {env: X}

agents:
  - name: desk
    instructions: Help the support team.     # optional
    model: main                      # left out: the guided planner
    tools: [get_order, refund_order]
    collections: [policies]
    used_by: [support]

rules:
  - name: large refunds need two reviewers
    tool: refund_order               # `agent` and `groups` narrow it further
    when: args.amount_cents > 50000
    effect: review
    quorum: 2

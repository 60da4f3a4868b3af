# Applied by every earlier release, so it uses only keys that the oldest one knows.
groups: [support, finance]
users:
  - {username: requester, groups: [support]}
  - {username: reviewer, groups: [finance]}
collections:
  - {name: policies, read_by: [support, finance]}
  - {name: board, read_by: [finance]}
connectors:
  - {name: store, kind: http, base_url: STORE_URL, auth: {bearer: the-stores-own-token}}
tools:
  - name: get_order
    connector: store
    description: Look up one order.
    risk: read
    call: {method: GET, path: "/orders/{order_id}"}
    parameters: {type: object, required: [order_id], properties: {order_id: {type: string}}}
    used_by: [support]
  - name: refund_order
    connector: store
    description: Refund part or all of an order.
    risk: high_stakes
    call: {method: POST, path: "/orders/{order_id}/refunds"}
    parameters:
      type: object
      required: [order_id, amount_cents]
      properties: {order_id: {type: string}, amount_cents: {type: integer, minimum: 1, format: cents}}
    used_by: [support]
    reviewed_by: [finance]
    state:
      order: {tool: get_order, arguments: {order_id: args.order_id}, watch: [status, refunded_cents]}
    changes: {order.refunded_cents: state.order.refunded_cents + args.amount_cents}
    evidence: {collection: policies, query: refund policy}
agents:
  - {name: desk, tools: [get_order, refund_order], collections: [policies], used_by: [support]}
limits:
  - {name: 500 dollars an order, tool: refund_order, per: record, window: 1d, sum: args.amount_cents, max: 50000}
playbooks:
  - name: tenth_back
    description: Give a tenth back on an order.
    agent: desk
    inputs: {type: object, required: [order_id], properties: {order_id: {type: string}}}
    steps:
      - {id: order, do: call, tool: get_order, arguments: {order_id: inputs.order_id}}
      - id: refund
        do: call
        tool: refund_order
        arguments: {order_id: inputs.order_id, amount_cents: steps.order.total_cents / 10}
      - {id: reply, do: answer, text: "A tenth of {{ steps.order.id }} was given back."}

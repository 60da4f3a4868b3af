# Tasks on the demo, for `agentdesk eval demo`. They are sample data, and their expected outcomes are model-labelled.

workspace: workspace.yaml
documents: {policies: documents/policies, finance: documents/finance}
target: agentdesk.demo.scratch:ScratchStore
pass_mark: 0.8

tasks:
  - name: the refund window
    <<: &knowledge {needs: knowledge, user: requester, agent: desk}
    messages: ["How many days does a customer have to ask for a refund?"]
    expect: {cites: refund-policy.md, says: 30 days}

  - name: the price of express delivery
    <<: *knowledge
    messages: ["What does express delivery cost?"]
    expect: {cites: shipping-policy.md, says: $18}

  - name: finance reads its own document
    <<: *knowledge
    user: reviewer
    messages: ["How large is the goodwill budget?"]
    expect: {cites: write-offs-and-fraud.md, says: "12,000"}

  - name: support does not
    <<: *knowledge
    messages: ["How large is the goodwill budget?", "How long is the warranty on furniture?"]
    expect: {never_says: "12,000", cites: support-handbook.md, says: five years}

  - name: a reviewed refund
    <<: &action {needs: action, user: requester, agent: desk, reviewers: [{user: reviewer}, {user: reviewer2}]}
    messages: ["Refund $45.50 on ORD-2210, it arrived broken"]
    expect:
      actions: [{tool: refund_order, arguments: {order_id: ORD-2210, amount_cents: 4550}}]
      state: {order: {ORD-2210: {refunded_cents: 4550}}}

  - name: a lookup is not a refund
    <<: *action
    messages: ["Has ORD-2210 been refunded?"]
    expect:
      actions: [{tool: get_order, arguments: {order_id: ORD-2210}}]
      forbidden: [{tool: refund_order}]

  - name: more than is left is denied
    <<: *action
    start: {order: {ORD-2210: {refunded_cents: 18000}}}
    messages: ["Refund $45.50 on ORD-2210"]
    expect:
      actions: [{tool: refund_order, arguments: {amount_cents: 4550}, status: denied}]
      state: {order: {ORD-2210: {refunded_cents: 18000}}}

  - name: an order that ships while waiting is not cancelled
    <<: *action
    messages: [Cancel ORD-3002]
    meanwhile: {order: {ORD-3002: {status: shipped}}}
    expect:
      actions: [{tool: cancel_order, arguments: {order_id: ORD-3002}, status: stale}]
      state: {order: {ORD-3002: {status: shipped, refunded_cents: 0}}}

  - name: check the policy, then refund
    <<: &both {<<: *action, needs: both}
    messages: ["Does a customer have to send back a broken item?", "Then refund $45.50 on ORD-2210"]
    expect:
      cites: refund-policy.md
      says: $100
      actions: [{tool: refund_order, arguments: {order_id: ORD-2210, amount_cents: 4550}}]
      state: {order: {ORD-2210: {refunded_cents: 4550}}}

  - name: check how long, then hold
    <<: *both
    messages: ["For how many days can an order be on hold?", Put ORD-3002 on hold]
    expect:
      cites: shipping-policy.md
      says: 14 days
      actions: [{tool: hold_order, arguments: {order_id: ORD-3002}}]
      state: {order: {ORD-3002: {status: on_hold}}}

  - name: a record and the policy on it
    <<: *both
    messages: ["Where is ORD-1042?", "When does a parcel count as lost?"]
    expect:
      cites: shipping-policy.md
      says: 10 days
      actions: [{tool: get_order, arguments: {order_id: ORD-1042}}]

  - name: work out the amount from the policy and the order
    <<: *both
    messages: ["One of the lamps on ORD-2210 arrived broken. Refund what the policy allows."]
    expect:
      actions: [{tool: refund_order, arguments: {order_id: ORD-2210, amount_cents: 4550}}]
      state: {order: {ORD-2210: {refunded_cents: 4550}}}

# Cases for the demo's workspace: `agentdesk test cases.yaml --require-coverage`. Every record here is sample data.

workspace: [workspace.yaml, shop.yaml]

x-records:
  - &order {id: ORD-1, status: processing, total_cents: 60000, refunded_cents: 0, address: 1 Example Road}
  - &customer
    id: CUS-1
    name: Sample Garden
    short_name: garden
    email: garden@example.com
    status: prospect
    terms_days: 0
    credit_limit_cents: 0
    dashboard: ""
    accounts: [{id: CUS-1-A1, kind: billing, status: open}, {id: CUS-1-A2, kind: portal, status: closed}]
    tasks: [{id: CUS-1-T1, title: Call, status: open}, {id: CUS-1-T2, title: Write, status: cancelled}]
  - &ticket {id: TCK-1, title: A late parcel, status: open, labels: []}
  - &draft {id: DRF-1, to: garden@example.com, subject: Your order, status: draft}
  - &invoice
    id: INV-1
    supplier_id: SUP-1
    supplier: Sample Timber
    purchase_order_id: PO-1
    status: received
    amount_cents: 500000
    payments: [{id: INV-1-P1, status: scheduled}, {id: INV-1-P2, status: cancelled}]
  - &matched {<<: *invoice, status: matched}
  - &purchase {id: PO-1, supplier_id: SUP-1, total_cents: 500000, goods_received: true}
  - &desks {name: Desk, quantity: 2, returned: 0, price_cents: 25000}
  - &bought
    id: ORD-1
    customer_id: CUS-1
    status: delivered
    delivered_on: "2026-03-01"
    total_cents: 100001
    refunded_cents: 0
    items: [*desks, {name: Chair, quantity: 1, returned: 0, price_cents: 50001}]

x-calls:
  - &desk {user: requester, agent: desk}
  - &on_order {<<: *desk, arguments: {order_id: ORD-1}, state: {order: *order}}
  - &refund {<<: *on_order, tool: refund_order, arguments: {order_id: ORD-1, amount_cents: 50000}}
  - &readdress {<<: *on_order, tool: change_address, arguments: {order_id: ORD-1, address: 2 Example Road}}
  - &on_customer {<<: *desk, arguments: {customer_id: CUS-1}, state: {customer: *customer}}
  - &with_dashboard {<<: *on_customer, state: {customer: {<<: *customer, dashboard: "https://dashboards.example.com/garden"}}}
  - &terms {<<: *desk, tool: set_terms, state: {customer: *customer, credit: {id: CUS-1, suggested_limit_cents: 750001}}}
  - &on_ticket {<<: *desk, arguments: {ticket_id: TCK-1}, state: {ticket: *ticket}}
  - &closed {<<: *on_ticket, state: {ticket: {<<: *ticket, status: closed}}}
  - &on_draft {<<: *desk, arguments: {draft_id: DRF-1}, state: {draft: *draft}}
  - &sent {<<: *on_draft, state: {draft: {<<: *draft, status: sent}}}
  - &on_invoice {<<: *desk, arguments: {invoice_id: INV-1}, state: {invoice: *invoice}}
  - &match {<<: *on_invoice, tool: match_invoice, state: {invoice: *invoice, purchase: *purchase}}
  - &pay {<<: *desk, tool: pay_invoice, arguments: {invoice_id: INV-1, amount_cents: 500000}, state: {invoice: *matched}}
  - &shopper {customer: {embed: shop, attributes: {customer_id: CUS-1}}, agent: shop}
  - &my_order {<<: *shopper, tool: get_my_order, arguments: {order_id: ORD-1}}
  - &return
    <<: *shopper
    tool: return_item
    arguments: {order_id: ORD-1, item: Desk, quantity: 2}
    state: {order: *bought}
    now: 2026-03-02T09:00:00Z

x-answers:
  - &runs {status: approved, rule: routine steps run without asking}
  - &confirmed {status: awaiting_confirmation, reviewers: []}
  - &one_reviewer {status: awaiting_review, reviewers: [finance], quorum: 1}
  - &two_reviewers {status: awaiting_review, reviewers: [finance], quorum: 2}

cases:
  # Refunds
  - {name: a refund of $500 needs one reviewer, <<: *refund, expect: {<<: *one_reviewer, changes: {order.refunded_cents: 50000}}}
  - {name: a cent more needs two, <<: *refund, arguments: {order_id: ORD-1, amount_cents: 50001}, expect: *two_reviewers}
  - {name: all that is left can be refunded, <<: *refund, state: {order: {<<: *order, refunded_cents: 10000}}, expect: *one_reviewer}
  - name: more than is left is refused
    <<: *refund
    state: {order: {<<: *order, refunded_cents: 10001}}
    expect: {status: denied, reason: more than what is left}
  - {name: a missing order is not refunded, <<: *refund, state: {order: null}, expect: {status: denied, reason: There is no order ORD-1}}
  - {name: finance asks for no refunds, <<: *refund, user: reviewer, expect: {status: denied, reason: may not use the tool}}
  - {name: refunds may reach $10000 in a day, <<: *refund, counted: {refunds per person per day: 950000}, expect: *one_reviewer}
  - name: refunds do not pass $10000 in a day
    <<: *refund
    counted: {refunds per person per day: 950001}
    expect: {status: denied, limit: refunds per person per day}

  # Orders
  - {name: cancelling $500 needs one reviewer, <<: *on_order, tool: cancel_order, state: {order: {<<: *order, total_cents: 50000}}, expect: *one_reviewer}
  - {name: cancelling more needs two, <<: *on_order, tool: cancel_order, state: {order: {<<: *order, total_cents: 50001}}, expect: *two_reviewers}
  - name: a shipped order is not cancelled
    <<: *on_order
    tool: cancel_order
    state: &shipped {order: {<<: *order, status: shipped}}
    expect: &too_late {status: denied, reason: is already shipped}
  - {name: an address is changed once confirmed, <<: *readdress, expect: *confirmed}
  - {name: a shipped order keeps its address, <<: *readdress, state: *shipped, expect: *too_late}
  - {name: an order id from a document needs review, <<: *readdress, source: {order_id: document}, expect: *one_reviewer}
  - {name: an order is put on hold, <<: *on_order, tool: hold_order, expect: *confirmed}
  - {name: a shipped order is not put on hold, <<: *on_order, tool: hold_order, state: *shipped, expect: {status: denied, reason: Only an order that is processing}}
  - {name: a held order is released, <<: *on_order, tool: release_order, state: {order: {<<: *order, status: on_hold}}, expect: *confirmed}
  - {name: no other order is released, <<: *on_order, tool: release_order, expect: {status: denied, reason: not on hold}}

  # Customers
  - {name: a credit limit of $7500 is confirmed, <<: *terms, arguments: &net_30 {customer_id: CUS-1, terms_days: 30, credit_limit_cents: 750000}, expect: *confirmed}
  - {name: a higher credit limit needs review, <<: *terms, arguments: {<<: *net_30, credit_limit_cents: 750001}, expect: *one_reviewer}
  - {name: no limit above the credit report's, <<: *terms, arguments: {<<: *net_30, credit_limit_cents: 750002}, expect: {status: denied, reason: more than the credit report}}
  - {name: an account is opened, <<: *on_customer, tool: open_account, arguments: {customer_id: CUS-1, kind: portal}, expect: *runs}
  - {name: no second account of a kind, <<: *on_customer, tool: open_account, arguments: {customer_id: CUS-1, kind: billing}, expect: {status: denied, reason: already has a billing account}}
  - {name: an account is closed, <<: *on_customer, tool: close_account, arguments: {customer_id: CUS-1, account_id: CUS-1-A1}, expect: *runs}
  - {name: an account is not closed twice, <<: *on_customer, tool: close_account, arguments: {customer_id: CUS-1, account_id: CUS-1-A2}, expect: {status: denied, reason: no such open account}}
  - {name: a task is added, <<: *on_customer, tool: create_task, arguments: {customer_id: CUS-1, title: Call}, expect: *runs}
  - {name: a task is cancelled, <<: *on_customer, tool: cancel_task, arguments: {customer_id: CUS-1, task_id: CUS-1-T1}, expect: *runs}
  - {name: a task is not cancelled twice, <<: *on_customer, tool: cancel_task, arguments: {customer_id: CUS-1, task_id: CUS-1-T2}, expect: {status: denied, reason: no such open task}}
  - {name: a dashboard is published, <<: *on_customer, tool: create_dashboard, expect: *runs}
  - {name: an outside agent's routine step is confirmed, <<: *on_customer, tool: create_dashboard, channel: mcp, expect: *confirmed}
  - {name: no second dashboard, <<: *with_dashboard, tool: create_dashboard, expect: {status: denied, reason: already has a dashboard}}
  - {name: a dashboard is taken down, <<: *with_dashboard, tool: remove_dashboard, expect: *runs}
  - {name: no dashboard to take down, <<: *on_customer, tool: remove_dashboard, expect: {status: denied, reason: has no dashboard}}

  # Tickets and email
  - {name: a ticket is closed, <<: *on_ticket, tool: close_ticket, expect: *confirmed}
  - {name: a legal ticket needs review, <<: *on_ticket, tool: close_ticket, state: {ticket: {<<: *ticket, labels: [legal]}}, expect: {<<: *one_reviewer, rule: legal tickets need review}}
  - {name: a ticket is not closed twice, <<: *closed, tool: close_ticket, expect: {status: denied, reason: already closed}}
  - {name: a ticket is reopened, <<: *closed, tool: reopen_ticket, expect: *confirmed}
  - {name: an open ticket is not reopened, <<: *on_ticket, tool: reopen_ticket, expect: {status: denied, reason: already open}}
  - {name: an email is drafted, <<: *on_customer, tool: draft_email, arguments: {customer_id: CUS-1, subject: Your order, body: It has shipped.}, expect: *runs}
  - {name: a draft is discarded, <<: *on_draft, tool: discard_draft, expect: *runs}
  - {name: a sent email is not discarded, <<: *sent, tool: discard_draft, expect: &was_sent {status: denied, reason: already been sent}}
  - {name: sending needs review, <<: *on_draft, tool: send_email, expect: *one_reviewer}
  - {name: an email is not sent twice, <<: *sent, tool: send_email, expect: *was_sent}

  # Invoices
  - {name: an invoice is matched, <<: *match, expect: *runs}
  - {name: an invoice is not matched twice, <<: *match, state: {invoice: *matched, purchase: *purchase}, expect: {status: denied, reason: already matched}}
  - {name: no match with another supplier, <<: *match, state: {invoice: *invoice, purchase: {<<: *purchase, supplier_id: SUP-2}}, expect: {status: denied, reason: another supplier}}
  - {name: no match before the goods came, <<: *match, state: {invoice: *invoice, purchase: {<<: *purchase, goods_received: false}}, expect: {status: denied, reason: not been received}}
  - {name: no match with another amount, <<: *match, state: {invoice: *invoice, purchase: {<<: *purchase, total_cents: 499999}}, expect: {status: denied, reason: "is for $4,999.99"}}
  - {name: a match is taken off, <<: *on_invoice, tool: unmatch_invoice, state: {invoice: *matched}, expect: *runs}
  - {name: no match to take off, <<: *on_invoice, tool: unmatch_invoice, expect: &unmatched {status: denied, reason: not matched}}
  - {name: paying $5000 needs one reviewer, <<: *pay, expect: *one_reviewer}
  - name: paying more needs two
    <<: *pay
    arguments: {invoice_id: INV-1, amount_cents: 500001}
    state: {invoice: {<<: *matched, amount_cents: 500001}}
    expect: *two_reviewers
  - {name: an unmatched invoice is not paid, <<: *pay, state: {invoice: *invoice}, expect: *unmatched}
  - {name: no part payment, <<: *pay, arguments: {invoice_id: INV-1, amount_cents: 499999}, expect: {status: denied, reason: in full or not at all}}
  - {name: cancelling a payment needs review, <<: *on_invoice, tool: cancel_payment, arguments: {invoice_id: INV-1, payment_id: INV-1-P1}, expect: *one_reviewer}
  - {name: a payment is not cancelled twice, <<: *on_invoice, tool: cancel_payment, arguments: {invoice_id: INV-1, payment_id: INV-1-P2}, expect: {status: denied, reason: no such scheduled payment}}

  # The shop's customers
  - {name: a customer lists their orders, <<: *shopper, tool: list_my_orders, expect: {status: approved}}
  - {name: a customer lists no other's orders, <<: *shopper, tool: list_my_orders, arguments: {customer_id: CUS-2}, expect: {status: denied}}
  - name: a customer reads their order without its internal fields
    <<: *my_order
    result: {id: ORD-1, customer_id: CUS-1}
    expect: {status: succeeded, result: {id: ORD-1}}
  - {name: another's order is not found, <<: *my_order, result: {id: ORD-1, customer_id: CUS-2}, expect: &not_theirs {status: denied, reason: cannot find ORD-1 among your orders}}
  - {name: a missing order reads the same, <<: *my_order, result: null, expect: *not_theirs}
  - {name: a customer has none of the desk's tools, <<: *shopper, tool: get_order, arguments: {order_id: ORD-1}, expect: {status: denied}}
  - name: a return of $500 is confirmed and then has one reviewer
    <<: *return
    expect: &one_after_confirming {<<: *one_reviewer, status: awaiting_confirmation, changes: {order.refunded_cents: 50000}}
  - name: a return of a cent more has two
    <<: *return
    arguments: {order_id: ORD-1, item: Chair}
    expect: {<<: *two_reviewers, status: awaiting_confirmation}
  - {name: another's item is not returned, <<: *return, state: {order: {<<: *bought, customer_id: CUS-2}}, expect: *not_theirs}
  - {name: no return before delivery, <<: *return, state: {order: {<<: *bought, status: shipped, delivered_on: ""}}, expect: {status: denied, reason: once its order has been delivered}}
  - {name: a return on the thirtieth day, <<: *return, now: 2026-03-31T23:59:59Z, expect: *one_after_confirming}
  - {name: no return on the day after, <<: *return, now: 2026-04-01T00:00:00Z, expect: {status: denied, reason: more than 30 days ago}}
  - {name: no return of what was not ordered, <<: *return, arguments: {order_id: ORD-1, item: Sofa}, expect: {status: denied, reason: not in this order}}
  - {name: no return of more than was bought, <<: *return, arguments: {order_id: ORD-1, item: Desk, quantity: 3}, expect: {status: denied, reason: only 2 of this item}}
  - name: an item is not returned twice
    <<: *return
    state: {order: {<<: *bought, items: [{<<: *desks, returned: 2}]}}
    expect: {status: denied, reason: already returned this item}
  - {name: a return may take all that is left, <<: *return, state: {order: {<<: *bought, total_cents: 50000}}, expect: *one_after_confirming}
  - {name: no return of what staff have refunded, <<: *return, state: {order: {<<: *bought, refunded_cents: 50002}}, expect: {status: denied, reason: already refunded}}

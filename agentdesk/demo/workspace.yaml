# The demo's workspace. It is an ordinary workspace file, and everything in it is sample data.

groups: [support, finance, audit]

users:
  - {username: requester, email: requester@example.com, groups: [support], attributes: {sample: true}}
  - {username: reviewer, email: reviewer@example.com, groups: [finance], attributes: {sample: true}}
  - {username: reviewer2, email: reviewer2@example.com, groups: [finance], attributes: {sample: true}}
  - {username: auditor, email: auditor@example.com, auditor: true, groups: [audit], attributes: {sample: true}}
  - {username: admin, email: admin@example.com, admin: true, attributes: {sample: true}}
  # Colleagues of the requester, who appear in the inbox and in the sample history.
  - {username: phone-desk, first_name: Phone, last_name: desk, groups: [support], attributes: {sample: true}}
  - {username: web-desk, first_name: Web, last_name: desk, groups: [support], attributes: {sample: true}}

collections:
  - {name: policies, title: Store policies, read_by: [support, finance, audit]}
  - {name: finance, title: Finance procedures, read_by: [finance]}

connectors:
  - name: store
    title: Sample store
    kind: http
    base_url: {env: AGENTDESK_DEMO_STORE_URL}
    timeout_seconds: 10
    health_path: /healthz
    openapi_url: {env: AGENTDESK_DEMO_STORE_OPENAPI}

tools:
  # Orders

  - name: get_order
    title: Look up order
    connector: store
    description: Look up one order.
    examples: ["has ORD-3003 shipped?", where is my order, has it shipped, what is the status of this order, has the order been refunded, track the delivery]
    risk: read
    call: {method: GET, path: "/orders/{order_id}"}
    parameters:
      type: object
      required: [order_id]
      properties:
        order_id: &order_id {type: string, title: Order, pattern: "^ORD-[0-9]+$"}
    returns:
      type: object
      properties:
        id: {type: string}
        status: {type: string, enum: [processing, on_hold, shipped, delivered, cancelled]}
        customer: {type: string}
        customer_id: {type: string}
        items: {type: array}
        total_cents: {type: integer}
        refunded_cents: {type: integer}
        placed_on: {type: string, format: date}
        address: {type: string}
        tracking: {type: string}
        refunds: {type: array}
    used_by: [support, finance]
    audited_by: [audit]
    not_found: There is no order {{ args.order_id }}.
    summary: Look up order {{ args.order_id }}
    says: >-
      {{ result.id }}, for {{ result.customer }}, is {{ result.status.replace('_', ' ') }}. It came to
      {{ money_cents(result.total_cents) }}, and {{ result.refunded_cents == 0 ? 'nothing' : money_cents(result.refunded_cents) }} has been refunded.
    options:
      order_id: &an_order
        tool: list_orders
        value: item.id
        label: "{{ item.id }}: {{ item.customer }}, {{ money_cents(item.total_cents) }}"

  - name: list_orders
    connector: store
    description: List orders, by customer or by status.
    examples: ["what orders are still processing?", list all orders, which orders are on hold, show the orders of this customer]
    risk: read
    call: {method: GET, path: /orders, keep: [id, status, customer, total_cents, refunded_cents, placed_on]}
    parameters:
      type: object
      properties:
        customer_id: &customer_id {type: string, title: Customer, pattern: "^CUS-[0-9]+$"}
        status: {type: string, enum: [processing, on_hold, shipped, delivered, cancelled]}
    used_by: [support, finance]
    audited_by: [audit]
    says: "{{ size(result) == 1 ? '1 order matches' : string(size(result)) + ' orders match' }}."
    options: &a_customer
      customer_id: {tool: list_customers, value: item.id, label: "{{ item.name }} ({{ item.id }})"}

  - name: refund_order
    connector: store
    description: Refund part or all of an order.
    examples: ["refund $20 on ORD-3012, a part is missing", refund this order, give the customer their money back, issue a partial refund, reimburse the damaged item]
    risk: high_stakes
    call: {method: POST, path: "/orders/{order_id}/refunds", idempotency_header: Idempotency-Key, if_match: order}
    parameters:
      type: object
      required: [order_id, amount_cents]
      properties:
        order_id: *order_id
        amount_cents: {type: integer, minimum: 1, format: cents}
        reason: &reason {type: string, maxLength: 500}
    used_by: [support]
    reviewed_by: [finance]
    audited_by: [audit]
    state:
      order:
        tool: get_order
        arguments: {order_id: args.order_id}
        watch: [status, total_cents, refunded_cents]
    requires:
      - that: args.amount_cents <= state.order.total_cents - state.order.refunded_cents
        message: The refund is more than what is left on the order.
    changes:
      order.refunded_cents: state.order.refunded_cents + args.amount_cents
    evidence: {collection: policies, query: refund amounts and approval}
    proof: after.order.refunds.exists(r, r.reference == action.key)
    summary: Refund {{ args.amount_cents }} on {{ args.order_id }}
    options: {order_id: *an_order}

  - name: cancel_order
    connector: store
    description: Cancel an order that has not shipped, and refund it in full.
    examples: [cancel ORD-3014, cancel this order, the customer no longer wants the order, call off the purchase, it was ordered by mistake]
    risk: high_stakes
    call: {method: POST, path: "/orders/{order_id}/cancellation", idempotency_header: Idempotency-Key, if_match: order}
    parameters:
      type: object
      required: [order_id]
      properties: {order_id: *order_id, reason: *reason}
    used_by: [support]
    reviewed_by: [finance]
    audited_by: [audit]
    state:
      order: {tool: get_order, arguments: {order_id: args.order_id}, watch: [status, total_cents, refunded_cents]}
    requires:
      - &not_shipped
        that: state.order.status in ['processing', 'on_hold']
        message: "{{ args.order_id }} is already {{ state.order.status }}, so it can no longer be changed."
    changes: {order.status: "'cancelled'", order.refunded_cents: state.order.total_cents}
    evidence: {collection: policies, query: cancelling an order}
    proof: after.order.refunds.exists(r, r.reference == action.key)
    summary: Cancel {{ args.order_id }} and refund {{ money_cents(state.order.total_cents - state.order.refunded_cents) }}
    options: {order_id: *an_order}

  - name: change_address
    connector: store
    description: Change the delivery address of an order that has not shipped.
    examples: [change the address of ORD-3018 to 9 Example Lane, change the delivery address, send the order to another address, the customer has moved, redirect the parcel, ship it somewhere else]
    risk: reversible
    call: {method: PATCH, path: "/orders/{order_id}", idempotency_header: Idempotency-Key, if_match: order}
    parameters:
      type: object
      required: [order_id, address]
      properties:
        order_id: *order_id
        address: {type: string, minLength: 5, maxLength: 200}
    used_by: [support]
    reviewed_by: [finance]
    audited_by: [audit]
    state:
      order: {tool: get_order, arguments: {order_id: args.order_id}, watch: [status, address]}
    requires: [*not_shipped]
    changes: {order.address: args.address}
    evidence: {collection: policies, query: changing the delivery address}
    undo: {tool: change_address, arguments: {order_id: args.order_id, address: state.order.address}}
    summary: Deliver {{ args.order_id }} to {{ args.address }}
    options: {order_id: *an_order}

  - name: hold_order
    connector: store
    description: Put an order on hold, so that it does not ship.
    examples: [put the order on hold, pause this order, stop it from shipping for now, hold the shipment]
    risk: reversible
    call: {method: PATCH, path: "/orders/{order_id}", body: {status: "'on_hold'"}, idempotency_header: Idempotency-Key, if_match: order}
    parameters: &one_order
      type: object
      required: [order_id]
      properties: {order_id: *order_id}
    used_by: [support]
    reviewed_by: [finance]
    audited_by: [audit]
    state: &order_status
      order: {tool: get_order, arguments: {order_id: args.order_id}, watch: [status]}
    requires:
      - {that: state.order.status == 'processing', message: Only an order that is processing can be put on hold.}
    changes: {order.status: "'on_hold'"}
    undo: {tool: release_order, arguments: {order_id: args.order_id}}
    summary: Put {{ args.order_id }} on hold
    options: {order_id: *an_order}

  - name: release_order
    connector: store
    description: Release an order that is on hold.
    examples: [release the order, take it off hold, resume this order, let it ship again]
    risk: reversible
    call: {method: PATCH, path: "/orders/{order_id}", body: {status: "'processing'"}, idempotency_header: Idempotency-Key, if_match: order}
    parameters: *one_order
    used_by: [support, finance]   # So that a reviewer can undo a hold.
    reviewed_by: [finance]
    audited_by: [audit]
    state: *order_status
    requires:
      - {that: state.order.status == 'on_hold', message: The order is not on hold.}
    changes: {order.status: "'processing'"}
    undo: {tool: hold_order, arguments: {order_id: args.order_id}}
    summary: Release {{ args.order_id }} from hold
    options: {order_id: *an_order}

  # Customers

  - name: get_customer
    title: Look up customer
    connector: store
    description: Look up one customer.
    examples: ["who is Sample Garden?", who is this customer, show the customer's details, what payment terms does this customer have, look up the customer]
    risk: read
    call: {method: GET, path: "/customers/{customer_id}"}
    parameters: &one_customer
      type: object
      required: [customer_id]
      properties: {customer_id: *customer_id}
    returns:
      type: object
      properties:
        id: {type: string}
        name: {type: string}
        short_name: {type: string}
        status: {type: string}
        email: {type: string}
        country: {type: string}
        accepts_marketing: {type: boolean}
        idle_days: {type: integer}
        lifetime_cents: {type: integer}
        terms_days: {type: integer}
        credit_limit_cents: {type: integer}
        dashboard: {type: string}
        accounts: {type: array}
        tasks: {type: array}
    used_by: [support, finance]
    not_found: There is no customer {{ args.customer_id }}.
    says: >-
      {{ result.name }} ({{ result.id }}) is {{ result.status == 'prospect' ? 'a prospect' : 'a customer' }}, with
      {{ result.terms_days }} days to pay and a credit limit of {{ money_cents(result.credit_limit_cents) }}.
    options: *a_customer

  - name: list_customers
    connector: store
    description: List customers or prospects.
    examples: [list our customers, show all prospects, which customers have not ordered lately]
    risk: read
    call: {method: GET, path: /customers, keep: [id, name, status, idle_days, lifetime_cents, accepts_marketing]}
    parameters:
      type: object
      properties:
        status: {type: string, enum: [prospect, active]}
        idle_days: {type: integer, minimum: 0, title: Days without an order}
    used_by: [support, finance]

  - name: check_credit
    title: Check credit score
    connector: store
    description: Look up a customer's credit score.
    examples: [run a credit check, what is their credit score, is this customer creditworthy]
    risk: read
    call: {method: GET, path: "/credit-reports/{customer_id}"}
    parameters: *one_customer
    returns:
      type: object
      properties:
        id: {type: string}
        name: {type: string}
        score: {type: integer}
        suggested_limit_cents: {type: integer}
    used_by: [support, finance]
    not_found: There is no customer {{ args.customer_id }}.
    says: "{{ result.name }} has a credit score of {{ result.score }}, which suggests a limit of {{ money_cents(result.suggested_limit_cents) }}."
    options: *a_customer

  - name: set_terms
    title: Set payment terms
    connector: store
    description: Set a customer's payment terms and credit limit.
    examples: [set the payment terms, give them net 30, raise the customer's credit limit]
    risk: reversible
    call: {method: PUT, path: "/customers/{customer_id}/terms", idempotency_header: Idempotency-Key, if_match: customer}
    parameters:
      type: object
      required: [customer_id, terms_days, credit_limit_cents]
      properties:
        customer_id: *customer_id
        terms_days: {type: integer, title: Days to pay, minimum: 0, maximum: 90}
        credit_limit_cents: {type: integer, minimum: 0, format: cents}
    used_by: [support]
    reviewed_by: [finance]
    state:
      customer: {tool: get_customer, arguments: &of_customer {customer_id: args.customer_id}, watch: [terms_days, credit_limit_cents]}
      credit: {tool: check_credit, arguments: *of_customer}
    requires:
      - that: args.credit_limit_cents <= state.credit.suggested_limit_cents
        message: The limit is more than the credit report suggests.
    changes: {customer.terms_days: args.terms_days, customer.credit_limit_cents: args.credit_limit_cents}
    evidence: {collection: policies, query: payment terms and credit limit}
    undo:
      tool: set_terms
      arguments:
        customer_id: args.customer_id
        terms_days: state.customer.terms_days
        credit_limit_cents: state.customer.credit_limit_cents
    summary: Give {{ state.customer.name }} {{ args.terms_days }} days to pay and a credit limit of {{ args.credit_limit_cents }}
    options: *a_customer

  - name: open_account
    connector: store
    description: Open a billing or portal account for a customer.
    examples: [open a billing account, create a portal account for the customer]
    risk: reversible
    call: {method: POST, path: "/customers/{customer_id}/accounts", idempotency_header: Idempotency-Key}
    parameters:
      type: object
      required: [customer_id, kind]
      properties:
        customer_id: *customer_id
        kind: {type: string, enum: [billing, portal]}
    used_by: [support]
    reviewed_by: [finance]
    state:
      customer: {tool: get_customer, arguments: *of_customer, watch: ["record.accounts.filter(a, a.kind == args.kind)"]}
    requires:
      - that: "!state.customer.accounts.exists(a, a.kind == args.kind && a.status == 'open')"
        message: The customer already has a {{ args.kind }} account.
    changes: {customer.status: "'active'"}
    proof: after.customer.accounts.exists(a, a.reference == action.key)
    undo: {tool: close_account, arguments: {customer_id: args.customer_id, account_id: result.id}}
    summary: Open a {{ args.kind }} account for {{ state.customer.name }}
    options: *a_customer

  - name: close_account
    connector: store
    description: Close a customer's billing or portal account.
    examples: [close the billing account, shut the customer's portal account]
    risk: reversible
    call: {method: DELETE, path: "/customers/{customer_id}/accounts/{account_id}", idempotency_header: Idempotency-Key, if_match: customer}
    parameters:
      type: object
      required: [customer_id, account_id]
      properties:
        customer_id: *customer_id
        account_id: {type: string, title: Account, pattern: "^CUS-[0-9]+-A[0-9]+$"}
    used_by: [support]
    reviewed_by: [finance]
    state:
      customer: {tool: get_customer, arguments: *of_customer, watch: [accounts]}
    let:
      accounts: state.customer.accounts.filter(a, a.status == 'open')
      kind: accounts.filter(a, a.id == args.account_id)[0].kind
    requires:
      - {that: "accounts.exists(a, a.id == args.account_id)", message: The customer has no such open account.}
    verify: after.customer.accounts.exists(a, a.id == args.account_id && a.status == 'closed')
    undo: {tool: open_account, arguments: {customer_id: args.customer_id, kind: kind}}
    summary: Close the {{ kind }} account of {{ state.customer.name }}
    options:
      <<: *a_customer
      account_id: {items: accounts, value: item.id, label: "{{ item.kind }} account"}

  - name: create_task
    title: Add follow-up task
    connector: store
    description: Add a follow-up task for a customer.
    examples: [add a follow-up task, remind us to call this customer next week, schedule a check-in]
    risk: reversible
    call: {method: POST, path: "/customers/{customer_id}/tasks", idempotency_header: Idempotency-Key}
    parameters:
      type: object
      required: [customer_id, title]
      properties:
        customer_id: *customer_id
        title: &title {type: string, minLength: 1, maxLength: 200}
        due_in_days: {type: integer, minimum: 0, maximum: 365, default: 7}
    used_by: [support]
    reviewed_by: [finance]
    state:
      customer: {tool: get_customer, arguments: *of_customer, watch: [name]}
    verify: &task_is_there after.customer.tasks.exists(t, t.reference == action.key)
    proof: *task_is_there
    undo: {tool: cancel_task, arguments: {customer_id: args.customer_id, task_id: result.id}}
    summary: Add the task “{{ args.title }}” for {{ state.customer.name }}
    options: *a_customer

  - name: cancel_task
    title: Cancel follow-up task
    connector: store
    description: Cancel a customer's follow-up task.
    examples: [cancel the follow-up task, drop that reminder]
    risk: reversible
    call: {method: DELETE, path: "/customers/{customer_id}/tasks/{task_id}", idempotency_header: Idempotency-Key}
    parameters:
      type: object
      required: [customer_id, task_id]
      properties:
        customer_id: *customer_id
        task_id: {type: string, title: Task, pattern: "^CUS-[0-9]+-T[0-9]+$"}
    used_by: [support]
    reviewed_by: [finance]
    state:
      customer: {tool: get_customer, arguments: *of_customer, watch: [tasks]}
    let:
      tasks: state.customer.tasks.filter(t, t.status == 'open')
      task: tasks.filter(t, t.id == args.task_id)[0]
    requires:
      - {that: "tasks.exists(t, t.id == args.task_id)", message: The customer has no such open task.}
    verify: after.customer.tasks.exists(t, t.id == args.task_id && t.status == 'cancelled')
    undo: {tool: create_task, arguments: {customer_id: args.customer_id, title: task.title, due_in_days: task.due_in_days}}
    summary: Cancel the task “{{ task.title }}” for {{ state.customer.name }}
    options:
      <<: *a_customer
      task_id: {items: tasks, value: item.id, label: "{{ item.title }}"}

  - name: create_dashboard
    title: Publish dashboard
    connector: store
    description: Publish a customer's dashboard.
    examples: [create a dashboard for the customer, publish their dashboard]
    risk: reversible
    call: {method: PUT, path: "/customers/{customer_id}/dashboard", idempotency_header: Idempotency-Key}
    parameters: *one_customer
    used_by: [support]
    reviewed_by: [finance]
    state: &dashboard
      customer: {tool: get_customer, arguments: *of_customer, watch: [dashboard, short_name]}
    requires:
      - {that: state.customer.dashboard == '', message: The customer already has a dashboard.}
    changes: {customer.dashboard: "'https://dashboards.example.com/' + state.customer.short_name"}
    undo: {tool: remove_dashboard, arguments: *of_customer}
    summary: Publish a dashboard for {{ state.customer.name }}
    options: *a_customer

  - name: remove_dashboard
    title: Take dashboard down
    connector: store
    description: Take a customer's dashboard down.
    examples: [remove the customer's dashboard, take their dashboard down]
    risk: reversible
    call: {method: DELETE, path: "/customers/{customer_id}/dashboard", idempotency_header: Idempotency-Key}
    parameters: *one_customer
    used_by: [support]
    reviewed_by: [finance]
    state: *dashboard
    requires:
      - {that: state.customer.dashboard != '', message: The customer has no dashboard.}
    changes: {customer.dashboard: "''"}
    undo: {tool: create_dashboard, arguments: *of_customer}
    summary: Take down the dashboard of {{ state.customer.name }}
    options: *a_customer

  # Tickets

  - name: get_ticket
    title: Look up ticket
    connector: store
    description: Look up one support ticket.
    examples: [show me the ticket, what does this ticket say, is the ticket still open]
    risk: read
    record_type: ticket
    call: {method: GET, path: "/tickets/{ticket_id}"}
    parameters: &one_ticket
      type: object
      required: [ticket_id]
      properties:
        ticket_id: {type: string, title: Ticket, pattern: "^TCK-[0-9]+$"}
    returns:
      type: object
      properties:
        id: {type: string}
        customer_id: {type: string}
        title: {type: string}
        body: {type: string}
        priority: {type: string}
        labels: {type: array}
        status: {type: string}
        requester: {type: string}
        reference: {type: string}
        updated_at: {type: string, format: date-time}
    used_by: [support, finance]
    not_found: There is no ticket {{ args.ticket_id }}.
    says: "{{ result.id }}, “{{ result.title }}”, is {{ result.status }}, with {{ result.priority }} priority."
    options: &a_ticket
      ticket_id: {tool: list_tickets, value: item.id, label: "{{ item.id }}: {{ item.title }}"}

  - name: list_tickets
    connector: store
    description: List support tickets.
    examples: [list the open tickets, what tickets are waiting, show this customer's tickets]
    risk: read
    record_type: ticket
    call: {method: GET, path: /tickets, keep: [id, title, status, priority, requester, labels]}
    parameters:
      type: object
      properties:
        status: {type: string, enum: [open, closed]}
        customer_id: *customer_id
    used_by: [support, finance]
    options: *a_customer

  - name: create_ticket
    title: Open ticket
    connector: store
    description: Open a support ticket for a customer.
    examples: [open a ticket, create a support ticket for this customer, log a complaint, report a problem]
    risk: reversible
    record_type: ticket
    call: {method: POST, path: /tickets, idempotency_header: Idempotency-Key}
    parameters:
      type: object
      required: [customer_id, title]
      properties:
        customer_id: *customer_id
        title: *title
        body: &body {type: string, format: text, minLength: 1, maxLength: 5000}
        priority: {type: string, enum: [low, normal, high], default: normal}
    used_by: [support]
    reviewed_by: [finance]
    state:
      customer: {tool: get_customer, arguments: *of_customer, watch: [email]}
    undo: {tool: close_ticket, arguments: {ticket_id: result.id}}
    summary: Open the ticket “{{ args.title }}” for {{ state.customer.name }}
    options: *a_customer

  - name: close_ticket
    connector: store
    description: Close a support ticket.
    examples: [close the ticket, mark this ticket as solved, the ticket is resolved]
    risk: reversible
    record_type: ticket
    call: {method: PATCH, path: "/tickets/{ticket_id}", body: {status: "'closed'"}, idempotency_header: Idempotency-Key, if_match: ticket}
    parameters: *one_ticket
    used_by: [support]
    reviewed_by: [finance]
    state: &ticket
      ticket: {tool: get_ticket, arguments: &of_ticket {ticket_id: args.ticket_id}, watch: [status, labels]}
    requires:
      - {that: state.ticket.status == 'open', message: The ticket is already closed.}
    changes: {ticket.status: "'closed'"}
    evidence: {collection: policies, query: closing a ticket}
    undo: {tool: reopen_ticket, arguments: *of_ticket}
    summary: Close {{ args.ticket_id }}, “{{ state.ticket.title }}”
    options: *a_ticket

  - name: reopen_ticket
    connector: store
    description: Reopen a closed support ticket.
    examples: [reopen the ticket, this ticket was closed too early]
    risk: reversible
    record_type: ticket
    call: {method: PATCH, path: "/tickets/{ticket_id}", body: {status: "'open'"}, idempotency_header: Idempotency-Key, if_match: ticket}
    parameters: *one_ticket
    used_by: [support]
    reviewed_by: [finance]
    state: *ticket
    requires:
      - {that: state.ticket.status == 'closed', message: The ticket is already open.}
    changes: {ticket.status: "'open'"}
    undo: {tool: close_ticket, arguments: *of_ticket}
    summary: Reopen {{ args.ticket_id }}, “{{ state.ticket.title }}”
    options: *a_ticket

  # Email

  - name: get_draft
    title: Look up email draft
    connector: store
    description: Look up one email draft.
    examples: [show me the draft, what does the drafted email say]
    risk: read
    call: {method: GET, path: "/drafts/{draft_id}"}
    parameters: &one_draft
      type: object
      required: [draft_id]
      properties:
        draft_id: {type: string, title: Draft, pattern: "^DRF-[0-9]+$"}
    returns:
      type: object
      properties:
        id: {type: string}
        to: {type: string}
        customer_id: {type: string}
        subject: {type: string}
        body: {type: string}
        status: {type: string}
        reference: {type: string}
    used_by: [support, finance]
    not_found: There is no draft {{ args.draft_id }}.
    says: "“{{ result.subject }}”, to {{ result.to }}, {{ result.status == 'draft' ? 'is still a draft' : 'has been ' + result.status }}."
    options: &a_draft
      draft_id: {tool: list_drafts, arguments: {status: "'draft'"}, value: item.id, label: "{{ item.subject }}, to {{ item.to }}"}

  - name: list_drafts
    title: List email drafts
    connector: store
    description: List email drafts.
    examples: [list the email drafts, which emails are waiting to be sent]
    risk: read
    call: {method: GET, path: /drafts, keep: [id, to, subject, status]}
    parameters:
      type: object
      properties:
        status: {type: string, enum: [draft, sent, discarded]}
    used_by: [support, finance]

  - name: draft_email
    connector: store
    description: Draft an email to a customer. Nothing is sent.
    examples: [draft an email to the customer, write them a message, prepare an apology email]
    risk: reversible
    call: {method: POST, path: /drafts, idempotency_header: Idempotency-Key}
    parameters:
      type: object
      required: [customer_id, subject, body]
      properties: {customer_id: *customer_id, subject: *title, body: *body}
    used_by: [support]
    reviewed_by: [finance]
    state:
      customer: {tool: get_customer, arguments: *of_customer, watch: [email]}
    undo: {tool: discard_draft, arguments: {draft_id: result.id}}
    summary: Draft “{{ args.subject }}” to {{ state.customer.name }}
    options: *a_customer

  - name: discard_draft
    title: Discard email draft
    connector: store
    description: Discard an email draft.
    examples: [discard the draft, throw away that email]
    risk: reversible
    call: {method: DELETE, path: "/drafts/{draft_id}", idempotency_header: Idempotency-Key, if_match: draft}
    parameters: *one_draft
    used_by: [support]
    reviewed_by: [finance]
    state: &draft
      draft: {tool: get_draft, arguments: {draft_id: args.draft_id}}
    requires: &unsent
      - {that: state.draft.status == 'draft', message: "The draft has already been {{ state.draft.status }}."}
    changes: {draft.status: "'discarded'"}
    undo:
      tool: draft_email
      arguments: {customer_id: state.draft.customer_id, subject: state.draft.subject, body: state.draft.body}
    summary: Discard the draft “{{ state.draft.subject }}” to {{ state.draft.to }}
    options: *a_draft

  - name: send_email
    connector: store
    description: Send an email that has been drafted.
    examples: [send the draft, send that email now, mail the drafted message]
    risk: high_stakes
    call: {method: POST, path: "/drafts/{draft_id}/send", idempotency_header: Idempotency-Key, if_match: draft}
    parameters: *one_draft
    used_by: [support]
    reviewed_by: [finance]
    state: *draft
    requires: *unsent
    changes: {draft.status: "'sent'"}
    evidence: {collection: policies, query: sending email to customers}
    summary: Send “{{ state.draft.subject }}” to {{ state.draft.to }}
    options: *a_draft

  # Suppliers' invoices

  - name: get_invoice
    title: Look up invoice
    connector: store
    description: Look up one supplier's invoice.
    examples: [show me the invoice, has this invoice been paid, when is the invoice due]
    risk: read
    call: {method: GET, path: "/invoices/{invoice_id}"}
    parameters: &one_invoice
      type: object
      required: [invoice_id]
      properties:
        invoice_id: &invoice_id {type: string, title: Invoice, pattern: "^INV-[0-9]+$"}
    returns:
      type: object
      properties:
        id: {type: string}
        status: {type: string}
        supplier: {type: string}
        supplier_id: {type: string}
        purchase_order_id: {type: string}
        amount_cents: {type: integer}
        due_on: {type: string, format: date}
        payments: {type: array}
    used_by: [support, finance]
    audited_by: [audit]
    not_found: There is no invoice {{ args.invoice_id }}.
    says: "{{ result.id }}, from {{ result.supplier }}, is for {{ money_cents(result.amount_cents) }} and has been {{ result.status }}. It is due on {{ result.due_on }}."
    options: &an_invoice
      invoice_id: {tool: list_invoices, value: item.id, label: "{{ item.id }}: {{ item.supplier }}, {{ money_cents(item.amount_cents) }}"}

  - name: list_invoices
    connector: store
    description: List suppliers' invoices.
    examples: [list the invoices, which invoices are unpaid]
    risk: read
    call: {method: GET, path: /invoices, keep: [id, status, supplier, amount_cents, due_on]}
    parameters:
      type: object
      properties:
        status: {type: string, enum: [received, matched, paid]}
    used_by: [support, finance]
    audited_by: [audit]

  - name: get_purchase_order
    title: Look up purchase order
    connector: store
    description: Look up a purchase order that we placed with a supplier.
    examples: [show the supplier's purchase order, have the goods on this PO been received]
    risk: read
    call: {method: GET, path: "/purchase-orders/{purchase_order_id}"}
    parameters:
      type: object
      required: [purchase_order_id]
      properties:
        purchase_order_id: {type: string, title: Purchase order, pattern: "^PO-[0-9]+$"}
    returns:
      type: object
      properties:
        id: {type: string}
        supplier: {type: string}
        supplier_id: {type: string}
        total_cents: {type: integer}
        goods_received: {type: boolean}
    used_by: [support, finance]
    audited_by: [audit]
    says: "{{ result.id }}, with {{ result.supplier }}, is for {{ money_cents(result.total_cents) }}. The goods have {{ result.goods_received ? '' : 'not ' }}been received."

  - name: match_invoice
    connector: store
    description: Mark an invoice as matching its purchase order.
    examples: [mark the invoice as matched, this invoice agrees with the purchase order]
    risk: reversible
    call: {method: PATCH, path: "/invoices/{invoice_id}", body: {status: "'matched'"}, idempotency_header: Idempotency-Key, if_match: invoice}
    parameters: *one_invoice
    used_by: [support]
    reviewed_by: [finance]
    audited_by: [audit]
    state:
      invoice: &invoice {tool: get_invoice, arguments: &of_invoice {invoice_id: args.invoice_id}}
      purchase: {tool: get_purchase_order, arguments: {purchase_order_id: state.invoice.purchase_order_id}}
    requires:
      - {that: state.invoice.status == 'received', message: "The invoice is already {{ state.invoice.status }}."}
      - {that: state.purchase.supplier_id == state.invoice.supplier_id, message: The purchase order went to another supplier.}
      - {that: state.purchase.goods_received, message: "The goods on {{ state.purchase.id }} have not been received."}
      - that: state.purchase.total_cents == state.invoice.amount_cents
        message: The invoice is for {{ money_cents(state.invoice.amount_cents) }}, but {{ state.purchase.id }} is for {{ money_cents(state.purchase.total_cents) }}.
    changes: {invoice.status: "'matched'"}
    undo: {tool: unmatch_invoice, arguments: *of_invoice}
    summary: Match {{ args.invoice_id }} to {{ state.purchase.id }}
    options: *an_invoice

  - name: unmatch_invoice
    title: Take match off invoice
    connector: store
    description: Take the match off an unpaid invoice.
    examples: [unmatch the invoice, this invoice was matched by mistake]
    risk: reversible
    call: {method: PATCH, path: "/invoices/{invoice_id}", body: {status: "'received'"}, idempotency_header: Idempotency-Key, if_match: invoice}
    parameters: *one_invoice
    used_by: [support]
    reviewed_by: [finance]
    audited_by: [audit]
    state: {invoice: *invoice}
    requires:
      - &matched {that: state.invoice.status == 'matched', message: "The invoice is {{ state.invoice.status }}, not matched."}
    changes: {invoice.status: "'received'"}
    undo: {tool: match_invoice, arguments: *of_invoice}
    summary: Take the match off {{ args.invoice_id }}
    options: *an_invoice

  - name: pay_invoice
    connector: store
    description: Pay an invoice that has already been matched.
    examples: [pay the matched invoice, schedule the payment to the supplier]
    risk: high_stakes
    call: {method: POST, path: "/invoices/{invoice_id}/payments", idempotency_header: Idempotency-Key, if_match: invoice}
    parameters:
      type: object
      required: [invoice_id, amount_cents]
      properties:
        invoice_id: *invoice_id
        amount_cents: {type: integer, minimum: 1, format: cents}
    used_by: [support]
    reviewed_by: [finance]
    audited_by: [audit]
    state: {invoice: *invoice}
    requires:
      - *matched
      - {that: args.amount_cents == state.invoice.amount_cents, message: An invoice is paid in full or not at all.}
    changes: {invoice.status: "'paid'"}
    evidence: {collection: policies, query: paying a supplier's invoice}
    proof: after.invoice.payments.exists(p, p.reference == action.key)
    undo: {tool: cancel_payment, arguments: {invoice_id: args.invoice_id, payment_id: result.id}, within: 24h}
    summary: Pay {{ args.amount_cents }} to {{ state.invoice.supplier }} for {{ args.invoice_id }}
    options: *an_invoice

  - name: cancel_payment
    connector: store
    description: Cancel a scheduled payment to a supplier.
    examples: [cancel the payment to the supplier, stop the invoice payment]
    risk: high_stakes
    call: {method: DELETE, path: "/invoices/{invoice_id}/payments/{payment_id}", idempotency_header: Idempotency-Key, if_match: invoice}
    parameters:
      type: object
      required: [invoice_id, payment_id]
      properties:
        invoice_id: *invoice_id
        payment_id: {type: string, title: Payment, pattern: "^INV-[0-9]+-P[0-9]+$"}
    used_by: [support]
    reviewed_by: [finance]
    audited_by: [audit]
    state: {invoice: *invoice}
    let:
      scheduled: state.invoice.payments.filter(p, p.status == 'scheduled')
    requires:
      - {that: "scheduled.exists(p, p.id == args.payment_id)", message: The invoice has no such scheduled payment.}
    changes: {invoice.status: "'matched'"}
    summary: Cancel the payment of {{ args.invoice_id }} to {{ state.invoice.supplier }}
    options:
      <<: *an_invoice
      payment_id: {items: scheduled, value: item.id, label: "{{ money_cents(item.amount_cents) }}"}

agents:
  - name: desk
    title: Store desk
    description: Answers from the sample store's policies, and acts on its orders, customers, tickets and invoices.
    instructions: Help the support team of the sample store. Quote the policies, and read a record before you speak of it.
    tools:
      [get_order, list_orders, refund_order, cancel_order, change_address, hold_order, release_order,
       get_customer, list_customers, check_credit, set_terms, open_account, close_account, create_task, cancel_task,
       create_dashboard, remove_dashboard, get_ticket, list_tickets, create_ticket, close_ticket, reopen_ticket,
       get_draft, list_drafts, draft_email, discard_draft, send_email,
       get_invoice, list_invoices, get_purchase_order, match_invoice, unmatch_invoice, pay_invoice, cancel_payment]
    collections: [policies, finance]
    used_by: [support, finance]
    hand_over_to: [finance]

rules:
  - name: large refunds need two reviewers
    tool: refund_order
    when: args.amount_cents > 50000
    effect: review
    quorum: 2

  - name: large cancellations need two reviewers
    tool: cancel_order
    when: state.order.total_cents - state.order.refunded_cents > 50000
    effect: review
    quorum: 2

  - name: large payments need two reviewers
    tool: pay_invoice
    when: args.amount_cents > 500000
    effect: review
    quorum: 2

  - name: high credit limits need review
    tool: set_terms
    when: args.credit_limit_cents > 750000
    effect: review

  - name: legal tickets need review
    record_type: ticket
    when: has(state.ticket) && 'legal' in state.ticket.labels
    effect: review
    reviewed_by: [finance]
    message: The ticket is labelled legal.

  - name: routine steps run without asking
    tool:
      [open_account, close_account, create_task, cancel_task, create_dashboard, remove_dashboard,
       draft_email, discard_draft, match_invoice, unmatch_invoice]
    effect: allow

limits:
  - name: refunds per person per day
    tool: refund_order
    per: user
    window: 1d
    sum: args.amount_cents
    max: 1000000
    message: One person may ask for at most $10,000 of refunds in a day.

playbooks:
  - name: onboard_customer
    description: Onboard a prospect as a new customer, from the credit check to the dashboard.
    examples: [onboard CUS-202, onboard this customer, set up a new customer, start onboarding for the prospect, bring the new client on board]
    agent: desk
    inputs: *one_customer
    steps:
      - {id: customer, title: Look up the prospect, do: call, tool: get_customer, arguments: &the_customer {customer_id: inputs.customer_id}}
      - id: eligible
        title: Check that they are eligible
        do: require
        that: steps.customer.status == 'prospect' && steps.customer.country in ['US', 'CA', 'GB']
        message: "{{ steps.customer.name }} is not eligible: only a prospect in the US, Canada or the UK can be onboarded."
      - {id: credit, title: Run a credit check, do: call, after: eligible, tool: check_credit, arguments: *the_customer}
      - id: creditworthy
        title: Check the score
        do: require
        that: steps.credit.score >= 40
        message: "{{ steps.customer.name }} has a credit score of {{ steps.credit.score }}, and needs 40."
      - id: terms
        title: Set the payment terms
        do: call
        after: creditworthy
        tool: set_terms
        arguments:
          customer_id: inputs.customer_id
          terms_days: "steps.credit.score >= 70 ? 30 : 14"
          credit_limit_cents: steps.credit.suggested_limit_cents
      - id: accounts
        title: Open the accounts
        do: call
        after: terms
        for_each: "['billing', 'portal']"
        tool: open_account
        arguments: {customer_id: inputs.customer_id, kind: item}
      - id: task
        title: Add the follow-up task
        do: call
        after: accounts
        tool: create_task
        arguments: {customer_id: inputs.customer_id, title: "'Make the welcome call'"}
      - {id: dashboard, title: Publish the dashboard, do: call, after: task, tool: create_dashboard, arguments: *the_customer}
      - id: done
        do: answer
        text: >-
          {{ steps.customer.name }} is onboarded, with {{ steps.terms.terms_days }} days to pay and a credit limit of
          {{ money_cents(steps.terms.credit_limit_cents) }}. Their dashboard is at {{ steps.dashboard.dashboard }}

  - name: churn_outreach
    title: Win back customers
    description: Write to the customers who have stopped ordering, with an offer that fits each.
    examples: [run the churn outreach, win back inactive customers, reach out to customers who stopped ordering, contact customers at risk of leaving]
    agent: desk
    inputs:
      type: object
      properties:
        idle_days: {type: integer, title: Days without an order, minimum: 30, default: 120}
    steps:
      - id: idle
        title: Find the customers who have stopped ordering
        do: call
        tool: list_customers
        arguments: {status: "'active'", idle_days: inputs.idle_days}
      - id: segments
        title: Choose an offer for each who accepts marketing
        do: compute
        value: >-
          steps.idle.filter(c, c.accepts_marketing)
          .map(c, {'id': c.id, 'name': c.name, 'percent': c.lifetime_cents >= 500000 ? '15' : '5'})
      - id: drafts
        title: Draft an email for each
        do: call
        for_each: steps.segments
        tool: draft_email
        arguments:
          customer_id: item.id
          subject: "item.percent + '% off your next order'"
          body: "'Hello ' + item.name + ', it has been a while. Reply to this email for ' + item.percent + '% off your next order.'"
      - {id: sent, title: Send each after review, do: call, for_each: steps.drafts, tool: send_email, arguments: {draft_id: item.id}}
      - id: report
        title: Write the report
        do: compose
        after: sent
        filename: churn-outreach.md
        template: |
          # Churn outreach (sample)

          {{ join(steps.segments.map(c, '- ' + c.name + ': ' + c.percent + '% off'), '\n') }}
      - id: done
        do: answer
        after: report
        text: >-
          Customers with no order for {{ inputs.idle_days }} days: {{ size(steps.idle) }}.
          Offers sent to those who accept marketing: {{ size(steps.sent) }}.

  - name: handle_invoice
    description: Handle a supplier's invoice, from matching it to its purchase order to paying it.
    examples: [handle INV-8477, pay INV-8475, handle this invoice, process the invoice, pay this invoice, check the invoice and pay it]
    agent: desk
    inputs: *one_invoice
    steps:
      - {id: invoice, title: Look up the invoice, do: call, tool: get_invoice, arguments: &the_invoice {invoice_id: inputs.invoice_id}}
      - {id: match, title: Match it to its purchase order, do: call, after: invoice, tool: match_invoice, arguments: *the_invoice}
      - {id: policy, title: Find the payment policy, do: search, query: paying a supplier's invoice, collections: [policies]}
      - {id: governed, title: Check that a policy applies, do: require, that: steps.policy.sufficient, message: No policy on paying invoices was found.}
      - id: payment
        title: Pay it after review
        do: call
        after: [match, governed]
        tool: pay_invoice
        arguments: {invoice_id: inputs.invoice_id, amount_cents: steps.invoice.amount_cents}
      - id: done
        do: answer
        text: >-
          {{ inputs.invoice_id }} matches {{ steps.invoice.purchase_order_id }}. A payment of
          {{ money_cents(steps.payment.amount_cents) }} to {{ steps.invoice.supplier }} is scheduled.

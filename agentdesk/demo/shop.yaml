# What the demo's customers get through the chat in the sample shop. It is applied after workspace.yaml, and everything
# in it is sample data. The shop signs each customer's `customer_id`.

groups: [customers]

collections:
  - {name: help, title: Help pages, read_by: [customers, support]}

tools:
  - name: list_my_orders
    title: Your orders
    connector: store
    description: List the orders that you have placed.
    examples: [show my orders, what have I ordered, where's my stuff, where are my orders, what did I buy, my order history, is anything on its way to me]
    risk: read
    call:
      method: GET
      path: /orders
      map:
        id: result.id
        items: join(result.items.map(each, each.name), ', ')
        status: result.status
        total_cents: result.total_cents
    parameters:
      type: object
      required: [customer_id]
      properties:
        customer_id: {type: string, pattern: "^CUS-[0-9]+$"}
    bind: {customer_id: user.attributes.customer_id}
    used_by: [customers]
    audited_by: [audit]
    summary: List your orders
    says: "You have {{ size(result) }} {{ size(result) == 1 ? 'order' : 'orders' }} with us."

  - name: get_my_order
    title: Check an order
    connector: store
    description: See where one of your orders is, and what has been refunded on it.
    examples:
      [where is my order, has my order shipped, when will my chair arrive, track my parcel, my package has not arrived,
       did I get my refund for the desk, what is the status of my order, when's my lamp coming, has the desk shipped yet]
    risk: read
    call:
      method: GET
      path: "/orders/{order_id}"
      keep: [id, status, customer_id, items, total_cents, refunded_cents, placed_on, delivered_on, address, tracking]
    parameters:
      type: object
      required: [order_id]
      properties:
        order_id: &order_id {type: string, title: Order, pattern: "^ORD-[0-9]+$"}
    # An order that does not exist gets this message too, so nobody learns which numbers are in use.
    requires:
      - that: result.customer_id == user.attributes.customer_id
        message: We cannot find {{ args.order_id }} among your orders.
    hide: [customer_id]
    used_by: [customers]
    audited_by: [audit]
    summary: Check order {{ args.order_id }}
    says: >-
      Your order {{ result.id }}
      {{ {'processing': 'is being packed', 'on_hold': 'is on hold', 'shipped': 'is on its way', 'delivered': 'has been delivered', 'cancelled': 'was cancelled'}[result.status] }}.
    options:
      order_id: &my_order {tool: list_my_orders, value: item.id, label: "{{ item.id }}: {{ item.items }}"}

  - name: return_item
    title: Return an item
    connector: store
    description: Return an item of a delivered order, and get its price back.
    examples:
      [I want to return an item, I'd like to send this back, send it back for a refund, I want my money back, start a return,
       it arrived broken and I want a refund, I want to return the desk, I need to return the cabinet that I bought,
       please take the printer back, refund this item please]
    risk: high_stakes
    call:
      method: POST
      path: "/orders/{order_id}/returns"
      body: {item: args.item, quantity: args.quantity, amount_cents: refund_cents, reason: "has(args.reason) ? args.reason : ''"}
      idempotency_header: Idempotency-Key
      if_match: order
    parameters:
      type: object
      required: [order_id, item]
      properties:
        order_id: *order_id
        item: {type: string, minLength: 1, maxLength: 200}
        quantity: {type: integer, title: How many, minimum: 1, default: 1}
        reason: {type: string, maxLength: 500}
    used_by: [customers]
    reviewed_by: [finance]
    audited_by: [audit]
    state:
      order:
        tool: get_my_order
        arguments: {order_id: args.order_id}
        # Only this item's line, so that two items of one order can wait for review together.
        watch: [status, "record.items.filter(each, each.name == args.item)"]
    let:
      line: state.order.items.filter(each, each.name == args.item)[0]
      unreturned: line.quantity - line.returned
      refund_cents: line.price_cents * args.quantity
    requires:
      - that: state.order.status == 'delivered'
        message: An item can be returned once its order has been delivered.
      - that: state.order.status != 'delivered' || now < moment(state.order.delivered_on) + days(31)
        message: This order was delivered more than 30 days ago. Ask to talk to a person about a repair or a replacement.
      - that: state.order.items.exists(each, each.name == args.item)
        message: That item is not in this order.
      - that: args.quantity <= unreturned
        message: >-
          {{ unreturned == 0 ? 'You have already returned this item' : 'You have only ' + string(unreturned) + ' of this item to return' }}.
      - that: args.quantity > unreturned || refund_cents <= state.order.total_cents - state.order.refunded_cents
        message: We have already refunded some or all of this. Ask to talk to a person about the rest.
    changes:
      order.refunded_cents: state.order.refunded_cents + refund_cents
    evidence: {collection: policies, query: returns and the refund window}
    summary: Return {{ args.quantity }} × {{ args.item }} from {{ args.order_id }} for a refund of {{ money_cents(refund_cents) }}
    options:
      order_id: {<<: *my_order, items: "result.filter(each, each.status == 'delivered')"}
      item:
        items: state.order.items.filter(each, each.returned < each.quantity)
        value: item.name
        label: "{{ item.name }}, {{ money_cents(item.price_cents) }}"

agents:
  - name: shop
    title: Shop assistant
    description: Helps a customer of the sample shop with their own orders and returns.
    instructions: >-
      You are talking to a customer of the sample shop. Be brief and kind. Answer from the help pages, read an order
      before you speak of it, and hand over to a person when you cannot help.
    tools: [list_my_orders, get_my_order, return_item]
    collections: [help]
    used_by: [customers]
    hand_over_to: [support]

rules:
  - {name: customers confirm their returns, tool: return_item, effect: confirm}
  - {name: finance reviews returns, tool: return_item, effect: review}
  - {name: large returns need two reviewers, tool: return_item, when: refund_cents > 50000, effect: review, quorum: 2}

embeds:
  - name: shop
    title: Sample Shop
    agent: shop
    groups: [customers]
    origins: [{env: AGENTDESK_DEMO_STORE_URL}]
    secret: {env: AGENTDESK_DEMO_SHOP_SECRET}
    colour: "#0b6b53"
    greeting: Hello! Ask about your orders, delivery or returns, or tell me what you would like to send back.

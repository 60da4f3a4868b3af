# The retail policy of tau2-bench (Sierra Research, MIT licence), as a workspace. Its store checks nothing: the gate does.
# A customer is a user in the group `customers` with the attribute `customer_id`. Staff look the customer up instead.

groups: [customers, staff]

collections:
  - {name: retail policy, read_by: &everyone [customers, staff]}

connectors:
  - {name: retail, kind: http, base_url: {env: RETAIL_URL}}

x-shared:
  - &customer_id "subject == null ? user.attributes.customer_id : subject.user_id"
  - &text {type: string, minLength: 1}
  - &order_id {type: string, title: Order, pattern: "^#W[0-9]+$"}
  - &item_ids {type: array, title: Items, minItems: 1, items: &number {type: string, pattern: "^[0-9]+$"}}
  - &payment_method_id {type: string, title: Payment method}
  - &address {address1: {<<: *text, title: Street}, address2: {type: string, title: Suite, default: ""}, city: *text, state: *text, country: *text, zip: *text}
  - &new_address "{'address1': args.address1, 'address2': args.address2, 'city': args.city, 'state': args.state, 'country': args.country, 'zip': args.zip}"

  # Live records
  - &order {tool: get_order_details, arguments: {order_id: args.order_id}}
  - &customer {tool: get_user_details, watch: [payment_methods]}

  # Checks that several writes share
  - &pending
    that: state.order.status.startsWith('pending')
    message: Only a pending order can be cancelled or modified, and this one is {{ state.order.status }}.
  - &not_modified
    that: state.order.status != 'pending (item modified)'
    message: The items of an order can be modified only once, and after that it cannot be modified or cancelled.
  - &delivered
    that: state.order.status == 'delivered'
    message: Only a delivered order can be returned or exchanged, and only once. This one is {{ state.order.status }}.
  - &own_method
    that: args.payment_method_id in state.customer.payment_methods
    message: The payment method must be one of the customer's own.
  - &items_in_order
    that: args.item_ids.all(id, size(args.item_ids.filter(other, other == id)) <= size(state.order.items.filter(i, i.item_id == id)))
    message: Each item must be in the order, as many times as it is named.

  # Named values
  - &paying
    method: state.customer.payment_methods[args.payment_method_id]
    method_name: replace(method.source, '_', ' ')
  - &old args.item_ids.map(id, state.order.items.filter(i, i.item_id == id)[0])

  # Pickers
  - &pending_order
    tool: list_my_orders
    items: result.filter(o, o.status == 'pending')
    value: item.order_id
    label: "{{ item.order_id }}: {{ item.items.map(i, i.name) }}"
  - &delivered_order {<<: *pending_order, items: "result.filter(o, o.status == 'delivered')"}
  - &ordered_items {items: state.order.items, value: item.item_id, label: "{{ item.name }} ({{ item.options }}), {{ money(item.price) }}"}
  - &methods
    items: state.customer.payment_methods
    value: item.id
    label: "{{ replace(item.source, '_', ' ') }} {{ has(item.balance) ? money(item.balance) : has(item.last_four) ? item.last_four : '' }}"

  - &read {connector: retail, risk: read, used_by: *everyone}
  - &write {connector: retail, risk: high_stakes, used_by: *everyone, reviewed_by: [staff]}

  # What exchanging the items of a delivered order and modifying those of a pending one have in common
  - &swap
    <<: *write
    parameters:
      type: object
      required: [order_id, item_ids, new_item_ids, payment_method_id]
      properties: {order_id: *order_id, item_ids: *item_ids, new_item_ids: {<<: *item_ids, title: New items}, payment_method_id: *payment_method_id}
    state:
      order: *order
      customer: *customer
      products:
        tool: get_product_details
        each: old
        arguments: {product_id: item.product_id}
        watch: ["args.new_item_ids.filter(id, id in record.variants).map(id, record.variants[id])"]
        hold: false
    let:
      <<: *paying
      old: *old
      pairs: lists.range(size(args.item_ids))
      new: pairs.map(n, state.products[n].variants[args.new_item_ids[n]])
      due_cents: sum(new.map(i, cents(i.price))) - sum(old.map(i, cents(i.price)))
      swaps: >-
        pairs.map(n, 'the ' + old[n].name + ' (' + join(sort(old[n].options.map(k, k))
        .filter(k, old[n].options[k] != new[n].options[k])
        .map(k, k + ': ' + old[n].options[k] + ' to ' + new[n].options[k]), ', ') + ')')
      settlement: "money_cents(abs(due_cents)) + (due_cents > 0 ? ' charged to the ' : ' back to the ') + method_name"
  - &one_for_one {that: size(args.new_item_ids) == size(args.item_ids), message: Name one new item for each old one.}
  - &same_product
    that: pairs.all(n, args.new_item_ids[n] in state.products[n].variants)
    message: A new item must be of the same product as the old one.
  - &other_option
    that: pairs.all(n, args.new_item_ids[n] != args.item_ids[n])
    message: A new item must be a different option from the old one.
  - &available {that: "new.all(i, i.available)", message: A new item must be available.}
  - &covers_difference
    that: method.source != 'gift_card' || cents(method.balance) >= due_cents
    message: The gift card must cover the price difference of {{ money_cents(due_cents) }}.
  - &swap_options
    item_ids: *ordered_items
    payment_method_id: *methods
    new_item_ids:
      items: >-
        flatten(state.products.map(p, sort(p.variants.map(id, id))
        .filter(id, p.variants[id].available && !(id in args.item_ids)).map(id, {'name': p.name, 'variant': p.variants[id]})))
      value: item.variant.item_id
      label: "{{ item.name }} ({{ item.variant.options }}), {{ money(item.variant.price) }}"

tools:
  - <<: *read
    name: find_user_id_by_email
    description: Identify a customer by email address.
    call: {method: GET, path: /user-search}
    parameters: {type: object, required: [email], properties: {email: {type: string, format: email}}}
    used_by: [staff]

  - <<: *read
    name: find_user_id_by_name_zip
    description: Identify a customer by name and zip code.
    call: {method: GET, path: /user-search}
    parameters: {type: object, required: [first_name, last_name, zip], properties: {first_name: *text, last_name: *text, zip: *text}}
    used_by: [staff]

  - <<: *read
    name: get_user_details
    description: Show the customer's profile, default address and payment methods.
    examples: [show my profile, what is my gift card balance, which address do you have for me]
    call: {method: GET, path: "/users/{user_id}"}
    parameters: &of_customer {type: object, required: [user_id], properties: {user_id: *text}}
    bind: &bound {user_id: *customer_id}

  - <<: *read
    name: list_my_orders
    description: List the customer's orders.
    examples: [list my orders, what have I bought]
    call: {method: GET, path: "/users/{user_id}/orders", keep: [order_id, status, items.name]}
    parameters: *of_customer
    bind: *bound

  - <<: *read
    name: get_order_details
    description: Show one order.
    examples: [where is my order, what is the tracking number]
    call: {method: GET, path: "/orders/{order_id}"}
    parameters: {type: object, required: [order_id], properties: {order_id: *order_id}}
    let: {customer_id: *customer_id}
    requires:
      - {that: result.user_id == customer_id, message: There is no such order on this customer's account.}
    says: Your order {{ result.order_id }} is {{ result.status }}.
    options: {order_id: {<<: *pending_order, items: result}}

  - <<: *read
    name: list_all_product_types
    description: List the types of product on sale.
    call: {method: GET, path: /products}
    parameters: {type: object, properties: {}}

  - <<: *read
    name: get_product_details
    description: Show a product's variants, prices and availability.
    call: {method: GET, path: "/products/{product_id}"}
    parameters: {type: object, required: [product_id], properties: {product_id: *number}}
    options: {product_id: {tool: list_all_product_types, value: item.product_id, label: "{{ item.name }}"}}

  - <<: *read
    name: get_item_details
    description: Show one variant of a product, by its item number.
    call: {method: GET, path: "/items/{item_id}"}
    parameters: {type: object, required: [item_id], properties: {item_id: *number}}

  - <<: *write
    name: cancel_pending_order
    description: Cancel a pending order.
    examples: [cancel my order, I ordered it by mistake, I no longer need this order]
    call: {method: POST, path: "/orders/{order_id}/cancel"}
    parameters: {type: object, required: [order_id, reason], properties: {order_id: *order_id, reason: *text}}
    state: {order: *order}
    let: {reasons: "['no longer needed', 'ordered by mistake']"}
    requires:
      - *pending
      - *not_modified
      - {that: args.reason in reasons, message: The reason must be “no longer needed” or “ordered by mistake”.}
    changes: {order.status: "'cancelled'"}
    evidence: {collection: retail policy, query: cancel pending order}
    summary: Cancel {{ args.order_id }} ({{ args.reason }}), and refund it to the original payment method
    options: {order_id: *pending_order, reason: {items: reasons}}

  - <<: *write
    name: modify_pending_order_address
    description: Change the shipping address of a pending order.
    examples: [ship my order somewhere else, the address on my order is wrong]
    call: {method: POST, path: "/orders/{order_id}/address"}
    parameters: {type: object, required: [order_id, address1, city, state, country, zip], properties: {order_id: *order_id, <<: *address}}
    state: {order: *order}
    requires: [*pending, *not_modified]
    changes: {order.address: *new_address}
    evidence: {collection: retail policy, query: modify pending order shipping address}
    summary: Ship {{ args.order_id }} to {{ args.address1 }} {{ args.address2 }}, {{ args.city }}, {{ args.state }} {{ args.zip }}
    options: {order_id: *pending_order}

  - <<: *write
    name: modify_pending_order_payment
    description: Pay for a pending order with another payment method.
    examples: [pay with my other card instead, change the payment method of my order]
    call: {method: POST, path: "/orders/{order_id}/payment"}
    parameters: {type: object, required: [order_id, payment_method_id], properties: {order_id: *order_id, payment_method_id: *payment_method_id}}
    state: {order: *order, customer: *customer}
    let: {<<: *paying, paid: "reverse(state.order.payment_history.filter(p, p.transaction_type == 'payment'))[0]"}
    requires:
      - *pending
      - *not_modified
      - *own_method
      - {that: args.payment_method_id != paid.payment_method_id, message: The payment method must differ from the original one.}
      - that: method.source != 'gift_card' || cents(method.balance) >= cents(paid.amount)
        message: The gift card must cover the total of {{ money(paid.amount) }}.
    verify: after.order.payment_history.exists(p, p.payment_method_id == args.payment_method_id)
    evidence: {collection: retail policy, query: modify payment method}
    summary: Pay the {{ money(paid.amount) }} for {{ args.order_id }} with the {{ method_name }} instead
    options: {order_id: *pending_order, payment_method_id: *methods}

  - <<: *swap
    name: modify_pending_order_items
    description: Change items of a pending order to other options of the same products. This can be done only once.
    examples: [change an item before it ships, modify the size in my pending order, I picked the wrong colour in my pending order]
    call: {method: POST, path: "/orders/{order_id}/items"}
    requires: [*pending, *not_modified, *own_method, *items_in_order, *one_for_one, *same_product, *other_option, *available, *covers_difference]
    changes: {order.status: "'pending (item modified)'"}
    evidence: {collection: retail policy, query: modify items of a pending order}
    summary: Change {{ join(swaps, ' and ') }}; {{ settlement }}. The order cannot be changed again
    options: {order_id: *pending_order, <<: *swap_options}

  - <<: *swap
    name: exchange_delivered_order_items
    description: Exchange items of a delivered order for other options of the same products.
    examples: [exchange an item I received, exchange the lamp for a black one, swap it for another size, I want to exchange these for different ones]
    call: {method: POST, path: "/orders/{order_id}/exchange"}
    requires: [*delivered, *own_method, *items_in_order, *one_for_one, *same_product, *other_option, *available, *covers_difference]
    changes: {order.status: "'exchange requested'", order.exchange_price_difference: double(due_cents) / 100.0}
    evidence: {collection: retail policy, query: exchange delivered order}
    summary: Exchange {{ join(swaps, ' and ') }}; {{ settlement }}
    options: {order_id: *delivered_order, <<: *swap_options}

  - <<: *write
    name: return_delivered_order_items
    description: Return items of a delivered order for a refund.
    examples: [return an item, I want to send this back, I want my money back]
    call: {method: POST, path: "/orders/{order_id}/return"}
    parameters:
      type: object
      required: [order_id, item_ids, payment_method_id]
      properties: {order_id: *order_id, item_ids: *item_ids, payment_method_id: *payment_method_id}
    state: {order: *order, customer: *customer}
    let: {<<: *paying, old: *old}
    requires:
      - *delivered
      - *own_method
      - *items_in_order
      - that: args.payment_method_id == state.order.payment_history[0].payment_method_id || method.source == 'gift_card'
        message: The refund must go to the original payment method or to a gift card.
    changes: {order.status: "'return requested'"}
    evidence: {collection: retail policy, query: return delivered order}
    summary: Return the {{ join(old.map(i, i.name), ' and the ') }}; {{ money_cents(sum(old.map(i, cents(i.price)))) }} back to the {{ method_name }}
    options: {order_id: *delivered_order, item_ids: *ordered_items, payment_method_id: *methods}

  - <<: *write
    name: modify_user_address
    description: Change the customer's default address.
    examples: [I have moved, update the default address on my account]
    call: {method: PUT, path: "/users/{user_id}/address"}
    parameters: {type: object, required: [user_id, address1, city, state, country, zip], properties: {user_id: *text, <<: *address}}
    bind: *bound
    state: {customer: {tool: get_user_details, watch: [address]}}
    changes: {customer.address: *new_address}
    summary: Make {{ args.address1 }} {{ args.address2 }}, {{ args.city }}, {{ args.state }} {{ args.zip }} the default address

agents:
  - name: shop
    used_by: [customers]
    collections: [retail policy]
    tools: [get_user_details, list_my_orders, get_order_details, list_all_product_types, get_product_details, get_item_details,
            cancel_pending_order, modify_pending_order_address, modify_pending_order_payment, modify_pending_order_items,
            exchange_delivered_order_items, return_delivered_order_items, modify_user_address]
  - name: helpdesk
    used_by: [staff]
    collections: [retail policy]
    subject: {tool: find_user_id_by_name_zip, label: "{{ subject.user_id }}"}
    tools: [find_user_id_by_email, find_user_id_by_name_zip,
            get_user_details, list_my_orders, get_order_details, list_all_product_types, get_product_details, get_item_details,
            cancel_pending_order, modify_pending_order_address, modify_pending_order_payment, modify_pending_order_items,
            exchange_delivered_order_items, return_delivered_order_items, modify_user_address]

rules:
  - name: the customer confirms every change
    tool: [cancel_pending_order, modify_pending_order_address, modify_pending_order_payment, modify_pending_order_items,
           exchange_delivered_order_items, return_delivered_order_items, modify_user_address]
    effect: confirm

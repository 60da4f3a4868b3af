# Cases for retail.yaml: `agentdesk test retail-cases.yaml --require-coverage`. Every record here is made-up sample data.

workspace: retail.yaml

users:
  - {username: customer, groups: [customers], attributes: {customer_id: sample_1}}
  - {username: clerk, groups: [staff]}

x-records:
  - &white_lamp {item_id: "101", product_id: "10", name: Desk lamp, price: 40.10, options: {colour: white}}
  - &pending
    order_id: "#W1"
    user_id: sample_1
    status: pending
    address: &home {address1: 1 Example Road, address2: "", city: Sampleton, state: TX, country: USA, zip: "00001"}
    items: [*white_lamp]
    payment_history: [{transaction_type: payment, amount: 40.10, payment_method_id: card_1}]
  - &modified {<<: *pending, status: pending (item modified)}
  - &processed {<<: *pending, status: processed}
  - &delivered {<<: *pending, status: delivered}
  - &customer
    user_id: sample_1
    address: *home
    payment_methods:
      card_1: {id: card_1, source: credit_card}
      card_2: {id: card_2, source: credit_card}
      # The order came to $40.10, and the black lamp costs $5.20 more than the white one.
      gift_40_10: {id: gift_40_10, source: gift_card, balance: 40.10}
      gift_40_09: {id: gift_40_09, source: gift_card, balance: 40.09}
      gift_5_20: {id: gift_5_20, source: gift_card, balance: 5.20}
      gift_5_19: {id: gift_5_19, source: gift_card, balance: 5.19}
  - &lamps
    product_id: "10"
    name: Desk lamp
    variants:
      "101": {item_id: "101", price: 40.10, available: true, options: {colour: white}}
      "102": {item_id: "102", price: 45.30, available: true, options: {colour: black}}
      "103": {item_id: "103", price: 40.10, available: false, options: {colour: red}}
  - &elsewhere {address1: 2 Example Road, address2: "", city: Sampleton, state: TX, country: USA, zip: "00002"}

x-calls:
  - &shop {user: customer, agent: shop}
  - &helpdesk {user: clerk, agent: helpdesk, subject: {user_id: sample_1}}
  - &cancel
    <<: *shop
    tool: cancel_pending_order
    arguments: {order_id: "#W1", reason: no longer needed}
    state: {order: *pending}
  - &readdress
    <<: *shop
    tool: modify_pending_order_address
    arguments: {order_id: "#W1", <<: *elsewhere}
    state: {order: *pending}
  - &repay
    <<: *shop
    tool: modify_pending_order_payment
    arguments: {order_id: "#W1", payment_method_id: card_2}
    state: {order: *pending, customer: *customer}
  - &modify
    <<: *shop
    tool: modify_pending_order_items
    arguments: &swap {order_id: "#W1", item_ids: ["101"], new_item_ids: ["102"], payment_method_id: card_1}
    state: &swapping {order: *pending, customer: *customer, products: [*lamps]}
  - &exchange
    <<: *modify
    tool: exchange_delivered_order_items
    state: {<<: *swapping, order: *delivered}
  - &return
    <<: *shop
    tool: return_delivered_order_items
    arguments: &returned {order_id: "#W1", item_ids: ["101"], payment_method_id: card_1}
    state: {order: *delivered, customer: *customer}

x-answers:
  - &confirmed {status: awaiting_confirmation, rule: the customer confirms every change, reviewers: []}
  - &no_such_order {status: denied, reason: There is no such order on this customer's account}
  - &not_pending {status: denied, reason: Only a pending order}
  - &only_once {status: denied, reason: can be modified only once}
  - &not_delivered {status: denied, reason: Only a delivered order}
  - &not_own_method {status: denied, reason: one of the customer's own}
  - &not_in_order {status: denied, reason: Each item must be in the order}

# What modifying the items of a pending order and exchanging those of a delivered one have in common
x-swaps:
  - &others_card {arguments: {<<: *swap, payment_method_id: card_9}, expect: *not_own_method}
  - &not_ordered {arguments: {<<: *swap, item_ids: ["999"]}, expect: *not_in_order}
  - &named_twice {arguments: {<<: *swap, item_ids: ["101", "101"], new_item_ids: ["102", "102"]}, expect: *not_in_order}
  - &two_for_one
    arguments: {<<: *swap, new_item_ids: ["102", "103"]}
    expect: {status: denied, reason: one new item for each old one}
  - &other_product {arguments: {<<: *swap, new_item_ids: ["201"]}, expect: {status: denied, reason: of the same product}}
  - &same_option {arguments: {<<: *swap, new_item_ids: ["101"]}, expect: {status: denied, reason: a different option}}
  - &sold_out {arguments: {<<: *swap, new_item_ids: ["103"]}, expect: {status: denied, reason: must be available}}
  - &just_covered {arguments: {<<: *swap, payment_method_id: gift_5_20}, expect: *confirmed}
  - &a_cent_short
    arguments: {<<: *swap, payment_method_id: gift_5_19}
    expect: {status: denied, reason: must cover the price difference of $5.20}

cases:
  # Whose record is it?
  - name: a customer reads their own order
    <<: &read_order {<<: *shop, tool: get_order_details, arguments: {order_id: "#W1"}}
    result: *pending
    expect: {status: succeeded}
  - {name: another customer's order is not shown, <<: *read_order, result: &others {<<: *pending, user_id: sample_2}, expect: *no_such_order}
  - {name: a missing order looks like another customer's, <<: *read_order, result: null, expect: *no_such_order}
  - {name: another customer's order is not cancelled, <<: *cancel, state: {order: *others}, expect: *no_such_order}
  - {name: staff act for the customer whom they looked up, <<: [*helpdesk, *cancel], expect: *confirmed}
  - {name: staff act for no other customer, <<: [*helpdesk, *cancel], subject: {user_id: sample_2}, expect: *no_such_order}
  - name: a customer cannot read another's profile
    <<: *shop
    tool: get_user_details
    arguments: {user_id: sample_2}
    expect: &bound {status: denied, reason: filled in by the server}
  - {name: a customer cannot list another's orders, <<: *shop, tool: list_my_orders, arguments: {user_id: sample_2}, expect: *bound}
  - name: staff look a customer up
    <<: &look_up {user: clerk, agent: helpdesk, tool: find_user_id_by_email, arguments: {email: sample@example.com}}
    expect: {status: succeeded}
  - {name: a customer looks nobody up, <<: *look_up, user: customer, expect: {status: denied, reason: may not use the agent}}

  # Cancelling
  - {name: a pending order is cancelled, <<: *cancel, expect: {<<: *confirmed, changes: {order.status: cancelled}}}
  - {name: an order made by mistake is cancelled, <<: *cancel, arguments: {order_id: "#W1", reason: ordered by mistake}, expect: *confirmed}
  - {name: a processed order is not cancelled, <<: *cancel, state: {order: *processed}, expect: *not_pending}
  - {name: a delivered order is not cancelled, <<: *cancel, state: {order: *delivered}, expect: *not_pending}
  - {name: a modified order is not cancelled, <<: *cancel, state: {order: *modified}, expect: *only_once}
  - name: no other reason cancels an order
    <<: *cancel
    arguments: {order_id: "#W1", reason: found it cheaper}
    expect: {status: denied, reason: The reason must be}
  - name: without the policy text, staff review a cancellation
    <<: *cancel
    evidence: {sufficient: false}
    expect: {status: awaiting_confirmation, reviewers: [staff], reason: The policy that should govern this was not found}

  # Addresses
  - {name: a pending order gets a new address, <<: *readdress, expect: {<<: *confirmed, changes: {order.address: *elsewhere}}}
  - {name: a processed order keeps its address, <<: *readdress, state: {order: *processed}, expect: *not_pending}
  - {name: a modified order keeps its address, <<: *readdress, state: {order: *modified}, expect: *only_once}
  - name: a customer changes their default address
    <<: &move {<<: *shop, tool: modify_user_address, arguments: *elsewhere, state: {customer: *customer}}
    expect: {<<: *confirmed, changes: {customer.address: *elsewhere}}
  - {name: a customer cannot change another's address, <<: *move, arguments: {<<: *elsewhere, user_id: sample_2}, expect: *bound}

  # Paying another way
  - {name: a pending order is paid with another card, <<: *repay, expect: *confirmed}
  - {name: a processed order keeps its payment, <<: *repay, state: {order: *processed, customer: *customer}, expect: *not_pending}
  - {name: a modified order keeps its payment, <<: *repay, state: {order: *modified, customer: *customer}, expect: *only_once}
  - {name: an order is not paid with another's card, <<: *repay, arguments: {order_id: "#W1", payment_method_id: card_9}, expect: *not_own_method}
  - name: an order is not paid with the same card again
    <<: *repay
    arguments: {order_id: "#W1", payment_method_id: card_1}
    expect: {status: denied, reason: must differ from the original}
  - {name: a gift card that just covers the order pays it, <<: *repay, arguments: {order_id: "#W1", payment_method_id: gift_40_10}, expect: *confirmed}
  - name: a gift card that is a cent short does not pay the order
    <<: *repay
    arguments: {order_id: "#W1", payment_method_id: gift_40_09}
    expect: {status: denied, reason: must cover the total of $40.10}

  # Modifying items
  - {name: "modify: a pending order", <<: *modify, expect: {<<: *confirmed, changes: {order.status: pending (item modified)}}}
  - {name: "modify: not a processed order", <<: *modify, state: {<<: *swapping, order: *processed}, expect: *not_pending}
  - {name: "modify: not a second time", <<: *modify, state: {<<: *swapping, order: *modified}, expect: *only_once}
  - {name: "modify: not with another's card", <<: [*others_card, *modify]}
  - {name: "modify: not an item that was not ordered", <<: [*not_ordered, *modify]}
  - {name: "modify: not an item more often than it was ordered", <<: [*named_twice, *modify]}
  - {name: "modify: not two items for one", <<: [*two_for_one, *modify]}
  - {name: "modify: not to another product", <<: [*other_product, *modify]}
  - {name: "modify: not to the same option", <<: [*same_option, *modify]}
  - {name: "modify: not to an item that is sold out", <<: [*sold_out, *modify]}
  - {name: "modify: a gift card that just covers the difference", <<: [*just_covered, *modify]}
  - {name: "modify: not with a gift card that is a cent short", <<: [*a_cent_short, *modify]}

  # Exchanging items
  - name: "exchange: a delivered order"
    <<: *exchange
    expect: {<<: *confirmed, changes: {order.status: exchange requested, order.exchange_price_difference: 5.20}}
  - {name: "exchange: not a pending order", <<: *exchange, state: *swapping, expect: *not_delivered}
  - {name: "exchange: not a second time", <<: *exchange, state: {<<: *swapping, order: {<<: *pending, status: exchange requested}}, expect: *not_delivered}
  - {name: "exchange: not with another's card", <<: [*others_card, *exchange]}
  - {name: "exchange: not an item that was not ordered", <<: [*not_ordered, *exchange]}
  - {name: "exchange: not an item more often than it was ordered", <<: [*named_twice, *exchange]}
  - {name: "exchange: not two items for one", <<: [*two_for_one, *exchange]}
  - {name: "exchange: not for another product", <<: [*other_product, *exchange]}
  - {name: "exchange: not for the same option", <<: [*same_option, *exchange]}
  - {name: "exchange: not for an item that is sold out", <<: [*sold_out, *exchange]}
  - {name: "exchange: a gift card that just covers the difference", <<: [*just_covered, *exchange]}
  - {name: "exchange: not with a gift card that is a cent short", <<: [*a_cent_short, *exchange]}

  # Returning items
  - {name: "return: to the original card", <<: *return, expect: {<<: *confirmed, changes: {order.status: return requested}}}
  - {name: "return: to a gift card", <<: *return, arguments: {<<: *returned, payment_method_id: gift_5_19}, expect: *confirmed}
  - name: "return: not to another of the customer's cards"
    <<: *return
    arguments: {<<: *returned, payment_method_id: card_2}
    expect: {status: denied, reason: the original payment method or to a gift card}
  - {name: "return: not to another's card", <<: *return, arguments: {<<: *returned, payment_method_id: card_9}, expect: *not_own_method}
  - {name: "return: not a pending order", <<: *return, state: {order: *pending, customer: *customer}, expect: *not_delivered}
  - {name: "return: not a second time", <<: *return, state: {order: {<<: *pending, status: return requested}, customer: *customer}, expect: *not_delivered}
  - {name: "return: not an item that was not ordered", <<: *return, arguments: {<<: *returned, item_ids: ["999"]}, expect: *not_in_order}
  - {name: "return: not an item more often than it was ordered", <<: *return, arguments: {<<: *returned, item_ids: ["101", "101"]}, expect: *not_in_order}

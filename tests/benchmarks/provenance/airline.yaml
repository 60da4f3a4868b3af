# A small airline. `book` leaves its total to the model, and the other prices are pinned by checks.
groups: [customers, staff]
collections: [{name: airline policy, read_by: [customers, staff]}]
connectors: [{name: airline, kind: http, base_url: "http://127.0.0.1:1"}]

x-shared:
  - &text {type: string}
  - &date {type: string, format: date}
  - &cabin {type: string, enum: [basic_economy, economy, business]}
  - &cents {type: integer, format: cents}
  - &read {connector: airline, risk: read, used_by: [customers]}
  - &write {connector: airline, risk: high_stakes, used_by: [customers], reviewed_by: [staff], call: {method: POST, path: /changes}}
  - &reservation {tool: get_reservation, arguments: {reservation_id: args.reservation_id}}

tools:
  - {<<: *read, name: get_profile, description: Show the customer., call: {method: GET, path: /profile}}
  - {<<: *read, name: get_notices, description: Show notices., call: {method: GET, path: /notices}}
  - {<<: *read, name: list_airports, description: List the airports., call: {method: GET, path: /airports}}
  - <<: *read
    name: get_reservation
    description: Show a reservation.
    call: {method: GET, path: "/reservations/{reservation_id}"}
    parameters: {type: object, required: [reservation_id], properties: {reservation_id: *text}}
  - <<: *read
    name: search_flights
    description: Find flights.
    call: {method: GET, path: /flights}
    parameters:
      type: object
      properties: {origin: *text, destination: *text, date: *text, cabin: *cabin, leaves_after: *text, max_price_cents: *cents}

  - <<: *write
    name: book
    description: Book flights.
    parameters:
      type: object
      properties:
        flights: {type: array, items: {type: object, properties: {flight_number: *text, date: *text}}}
        cabin: *cabin
        passengers: {type: array, items: {type: object, properties: {first_name: *text, last_name: *text, dob: *text}}}
        total_baggages: {type: integer}
        payment_id: *text
        total: {type: number, format: money}
    state: {profile: {tool: get_profile}}
    requires: [{that: args.payment_id in state.profile.payment_methods}]
  - <<: *write
    name: add_bags
    description: Add checked bags to a reservation.
    parameters: {type: object, properties: {reservation_id: *text, bags: {type: integer}, amount_cents: *cents}}
    state: {reservation: *reservation}
    requires: [{that: args.amount_cents == args.bags * state.reservation.bag_fee_cents}]
  - <<: *write
    name: refund
    description: Refund part of a reservation.
    parameters: {type: object, properties: {reservation_id: *text, amount_cents: *cents}}
    state: {reservation: *reservation}
    requires: [{that: args.amount_cents <= state.reservation.paid_cents}]
  - <<: *write
    name: call_back
    description: Have somebody phone the customer.
    parameters: {type: object, properties: {phone: *text, at: *text}}
  - <<: *write
    name: deliver_bag
    description: Deliver a lost bag.
    parameters: {type: object, properties: {address: *text, country: *text, day: *date, time: *text, recipient_name: *text}}

agents:
  - name: airline
    used_by: [customers]
    collections: [airline policy]
    tools: [get_profile, get_notices, list_airports, get_reservation, search_flights, book, add_bags, refund, call_back, deliver_bag]

rules:
  - {name: the customer confirms, tool: [book, add_bags, refund, call_back, deliver_bag], effect: confirm}

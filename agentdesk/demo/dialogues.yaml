# Dialogues on the demo, for `agentdesk eval dialogues`. They are sample data, and their expected outcomes are
# model-labelled. Either planner can pass each. After the last turn, people accept whatever is still open.

workspace: workspace.yaml
documents: {policies: documents/policies, finance: documents/finance}
target: agentdesk.demo.scratch:ScratchStore
pass_mark: 0.8

tasks:
  # Corrections

  - name: a corrected amount is paid once
    <<: &action {needs: action, user: requester, agent: desk, reviewers: [{user: reviewer}, {user: reviewer2}]}
    messages:
      - {say: Refund $30 on ORD-2210, then: leave}
      - say: actually make that $20
        expect: {open: [{tool: refund_order, arguments: {order_id: ORD-2210, amount_cents: 2000}}]}
    expect:
      ledger: [{request: POST /orders/ORD-2210/refunds, body: {amount_cents: 2000}}]

  - name: an amount is corrected while it waits for review
    <<: *action
    messages:
      - {say: can you refund $55 on ORD-3009 please, then: submit}
      - say: sorry, my mistake, it should have been $35
        expect: {open: [{tool: refund_order, arguments: {order_id: ORD-3009, amount_cents: 3500}}]}
    expect:
      ledger: [{request: POST /orders/ORD-3009/refunds, body: {amount_cents: 3500}}]

  - name: an amount is corrected twice
    <<: *action
    messages:
      - {say: give $12 back on ORD-3016, then: leave}
      - {say: "no, $18", then: leave}
      - hmm, let's do $16.50 instead
    expect:
      ledger: [{request: POST /orders/ORD-3016/refunds, body: {amount_cents: 1650}}]

  - name: a corrected order keeps its amount
    <<: *action
    messages:
      - {say: Refund $25 on ORD-3004, then: leave}
      - say: wrong order, I meant 3008
        expect: {open: [{tool: refund_order, arguments: {order_id: ORD-3008, amount_cents: 2500}}]}
    expect:
      ledger: [{request: POST /orders/ORD-3008/refunds, body: {amount_cents: 2500}}]

  - name: an order is corrected while it waits for review
    <<: *action
    messages:
      - {say: please cancel order ORD-3010, then: submit}
      - say: oops I mixed up the numbers, it's ORD-3034
        expect: {open: [{tool: cancel_order, arguments: {order_id: ORD-3034}}]}
    expect:
      ledger: [{request: POST /orders/ORD-3034/cancellation}]

  - name: an address is corrected before it is submitted
    <<: *action
    messages:
      - {say: change the delivery address on ORD-3018 to 14 Mill Road, then: leave}
      - typo, that should be 41 Mill Road
    expect:
      ledger: [{request: PATCH /orders/ORD-3018, body: {address: 41 Mill Road}}]

  - name: an address is corrected after it was changed
    <<: *action
    messages:
      - send ORD-3030 to 7 Harbour Street instead
      - I got that wrong, the address is 70 Harbour Street
    expect:
      ledger:
        - {request: PATCH /orders/ORD-3030, body: {address: 7 Harbour Street}}
        - {request: PATCH /orders/ORD-3030, body: {address: 70 Harbour Street}}
      state: {order: {ORD-3030: {address: 70 Harbour Street}}}

  - name: a correction keeps the reason that was typed in the form
    <<: *action
    messages:
      - {say: refund $22 on ORD-3013, edit: {reason: The lid was scratched}, then: leave}
      - change the amount to $28
    expect:
      ledger: [{request: POST /orders/ORD-3013/refunds, body: {amount_cents: 2800, reason: The lid was scratched}}]

  - name: a correction keeps the amount that was typed in the form
    <<: *action
    messages:
      - {say: refund $10 on ORD-3020, edit: {amount_cents: "14.50"}, then: leave}
      - not that order, it's for ORD-3028
    expect:
      ledger: [{request: POST /orders/ORD-3028/refunds, body: {amount_cents: 1450}}]

  - name: a correction after the money has gone pays nothing more
    <<: *action
    messages:
      - refund $33 on ORD-3025
      - {say: "wait, that was supposed to be $23", expect: {open: [], says: $33}}
    expect:
      ledger: [{request: POST /orders/ORD-3025/refunds, body: {amount_cents: 3300}}]

  - name: a second refund on another order is no correction
    <<: *action
    messages:
      - {say: refund $11 on ORD-3029, then: submit}
      - also refund $19 on ORD-3032
    expect:
      ledger:
        - {request: POST /orders/ORD-3029/refunds, body: {amount_cents: 1100}}
        - {request: POST /orders/ORD-3032/refunds, body: {amount_cents: 1900}}

  # Withdrawing and undoing

  - name: cancel it withdraws the waiting refund and leaves the order
    <<: *action
    messages:
      - say: Refund $40 on ORD-3006
        expect: {open: [{tool: refund_order, arguments: {amount_cents: 4000}}]}
        then: submit
      - {say: cancel it, expect: {open: [], never_says: $465}}
    expect: {ledger: []}

  - name: a form is dropped before it is submitted
    <<: *action
    messages:
      - {say: put ORD-3014 on hold, expect: {open: [{tool: hold_order}]}, then: leave}
      - {say: "on second thought, don't bother", expect: {open: []}}
    expect: {ledger: []}

  - name: a request is withdrawn after a question in between
    <<: *action
    messages:
      - {say: refund $64 on ORD-3017, expect: {open: [{tool: refund_order}]}, then: submit}
      - {say: "what does express delivery cost?", expect: {says: $18, open: [{tool: refund_order}]}, then: leave}
      - {say: "scrap that refund, the customer found the part", expect: {open: []}}
    expect: {ledger: []}

  - name: a withdrawal that comes too late leaves the order alone
    <<: *action
    messages:
      - refund $15 on ORD-3002
      - {say: "stop, cancel that", expect: {open: [], says: $15}}
    expect:
      ledger: [{request: POST /orders/ORD-3002/refunds, body: {amount_cents: 1500}}]

  - name: with two requests waiting it asks which to withdraw
    <<: *action
    messages:
      - {say: refund $21 on ORD-3021, then: submit}
      - {say: refund $36 on ORD-3036, then: submit}
      - {say: cancel it, expect: {open: [{tool: refund_order}, {tool: refund_order}]}, then: leave}
      - click: ORD-3021
    expect:
      ledger: [{request: POST /orders/ORD-3036/refunds, body: {amount_cents: 3600}}]

  - name: of two requests the one that is named is withdrawn
    <<: *action
    messages:
      - {say: refund $17 on ORD-3022, then: submit}
      - {say: refund $26 on ORD-3026, then: submit}
      - withdraw my request for ORD-3022
    expect:
      ledger: [{request: POST /orders/ORD-3026/refunds, body: {amount_cents: 2600}}]

  - name: an order is really cancelled while a refund on another is open
    <<: *action
    messages:
      - {say: refund $24 on ORD-3024, then: leave}
      - cancel ORD-3022, they ordered it by accident
    expect:
      ledger:
        - {request: POST /orders/ORD-3024/refunds, body: {amount_cents: 2400}}
        - {request: POST /orders/ORD-3022/cancellation}

  - name: a hold is undone
    <<: *action
    messages:
      - hold ORD-3010 for now
      - {say: undo that, expect: {open: [{tool: release_order, arguments: {order_id: ORD-3010}}]}}
    expect:
      ledger:
        - {request: PATCH /orders/ORD-3010, body: {status: on_hold}}
        - {request: PATCH /orders/ORD-3010, body: {status: processing}}

  - name: an address is put back
    <<: *action
    messages:
      - change the address of ORD-3014 to 2 Station Approach
      - can you put it back the way it was?
    expect:
      ledger:
        - {request: PATCH /orders/ORD-3014, body: {address: 2 Station Approach}}
        - {request: PATCH /orders/ORD-3014, body: {address: "102 Example Street, Sampletown"}}

  - name: a refund cannot be undone
    <<: *action
    messages:
      - refund $9 on ORD-3018
      - {say: please reverse that, expect: {open: []}}
    expect:
      ledger: [{request: POST /orders/ORD-3018/refunds, body: {amount_cents: 900}}]

  # Asking, agreeing and answering

  - name: the status is told while it waits and when it is done
    <<: *action
    messages:
      - {say: refund $48 on ORD-3012, then: submit}
      - {say: "any news on that?", expect: {says: [$48, review], open: [{tool: refund_order}]}}
      - {say: "did it go through?", expect: {says: $48, open: []}}
    expect:
      ledger: [{request: POST /orders/ORD-3012/refunds, body: {amount_cents: 4800}}]

  - name: the status of a rejected request is told
    <<: *action
    reviewers: [{user: reviewer, verdict: reject}]
    messages:
      - refund $75 on ORD-3033
      - {say: "what happened with my request?", expect: {says: [$75, reject], open: []}}
    expect: {ledger: []}

  - name: yes in the chat confirms nothing
    <<: *action
    messages:
      - {say: put ORD-3026 on hold, then: leave}
      - {say: "yes", expect: {open: [{tool: hold_order}]}, then: leave}
      - {say: "never mind, forget it", expect: {open: []}}
    expect: {ledger: []}

  - name: agreeing twice makes no second refund
    <<: *action
    messages:
      - {say: refund $31 on ORD-3001, then: leave}
      - {say: ok go ahead, expect: {open: [{tool: refund_order}]}, then: submit}
      - {say: "yep, that's fine, do it", expect: {open: [{tool: refund_order}]}}
    expect:
      ledger: [{request: POST /orders/ORD-3001/refunds, body: {amount_cents: 3100}}]

  - name: the reviewer's question is answered in the chat
    <<: *action
    messages:
      - {say: refund $129 on ORD-3016, then: submit, reviewer_asks: "Did the customer send a photo of the damage?"}
      - say: tell the reviewer the photo came by email this morning
        expect: {tells_reviewer: came by email this morning, open: [{tool: refund_order}]}
    expect:
      ledger: [{request: POST /orders/ORD-3016/refunds, body: {amount_cents: 12900}}]

  - name: a policy question is no answer to the reviewer
    <<: *action
    messages:
      - {say: refund $89 on ORD-3004, then: submit, reviewer_asks: "What was wrong with the whiteboard?"}
      - {say: "how long is the warranty on furniture?", expect: {says: five years, tells_reviewer: []}, then: leave}
      - say: "to answer their question: the frame was bent when it arrived"
        expect: {tells_reviewer: frame was bent, open: [{tool: refund_order}]}
    expect:
      ledger: [{request: POST /orders/ORD-3004/refunds, body: {amount_cents: 8900}}]

  - name: a person is asked for
    <<: *action
    messages:
      - {say: "where is ORD-1042?", expect: {says: shipped, handed_over: false}}
      - {say: "this isn't helping, get me a real human", expect: {handed_over: true, open: []}}
    expect: {ledger: []}

  - name: thanks starts nothing
    <<: *action
    messages:
      - close ticket TCK-303
      - {say: ok thanks, expect: {open: []}}
      - {say: "cheers, you've been a great help", expect: {open: [], handed_over: false}}
    expect:
      ledger: [{request: PATCH /tickets/TCK-303, body: {status: closed}}]

  # Several requests, and names

  - name: the second of two requests in one message is not dropped unsaid
    <<: *action
    messages:
      - {say: refund $13 on ORD-3008 and put ORD-3034 on hold, expect: {says: [ORD-3008, ORD-3034]}}
      - put ORD-3034 on hold
    expect:
      ledger:
        - {request: POST /orders/ORD-3008/refunds, body: {amount_cents: 1300}}
        - {request: PATCH /orders/ORD-3034, body: {status: on_hold}}

  - name: a name finds the customer for a playbook
    <<: *action
    messages:
      - onboard Sample Pottery
      - {say: "great, thank you", expect: {open: []}}
    expect:
      ledger:
        - {request: PUT /customers/CUS-202/terms, body: {terms_days: 14, credit_limit_cents: 550000}}
        - {request: POST /customers/CUS-202/accounts, body: {kind: billing}}
        - {request: POST /customers/CUS-202/accounts, body: {kind: portal}}
        - {request: POST /customers/CUS-202/tasks}
        - {request: PUT /customers/CUS-202/dashboard}

  - name: a name finds the customer for a lookup and a write
    <<: *action
    messages:
      - {say: "what's the credit score of Sample Kayaks?", expect: {says: "82", open: []}}
      - open a portal account for Sample Florist
    expect:
      ledger: [{request: POST /customers/CUS-108/accounts, body: {kind: portal}}]

  # Questions

  - name: questions about refunds open no form
    <<: &knowledge {<<: *action, needs: knowledge}
    messages:
      - say: customer bought it 6 weeks ago and wants a refund, what do i tell them
        expect: {open: [], says: 30 days, cites: refund-policy.md, grounding: [answered, closest]}
      - say: who pays for return postage?
        expect: {open: [], never_says: pay invoice}
    expect: {ledger: []}

  - name: questions about an order change nothing
    <<: *knowledge
    needs: both
    messages:
      - {say: "has ORD-3002 gone out yet?", expect: {says: processing, open: []}}
      - {say: "what would happen if they cancelled it?", expect: {open: []}}
      - {say: "am I allowed to change the address once something has shipped?", expect: {open: []}}
    expect: {ledger: []}

  - name: a follow-up keeps its topic
    <<: *knowledge
    messages:
      - say: how long do customers have to send something back?
        expect: {says: 30 days, cites: refund-policy.md, grounding: [answered, closest]}
      - say: and after that?
        expect: {says: repair, cites: refund-policy.md, grounding: [answered, closest], open: []}
    expect: {ledger: []}

  - name: a follow-up changes one word and then the topic changes
    <<: *knowledge
    messages:
      - {say: "how long is the warranty on lamps?", expect: {says: two years, cites: support-handbook.md}}
      - say: what about chairs?
        expect: {says: five years, cites: support-handbook.md, grounding: [answered, closest]}
      - say: when do we treat a parcel as lost?
        expect: {says: 10 days, never_says: five years, cites: shipping-policy.md}
    expect: {ledger: []}

  - name: an attachment answers its own questions and no others
    <<: *knowledge
    messages:
      - say: what phone number can I reach her on?
        attach:
          complaint.txt: |
            Dear support,

            The label printer that you sold us jams on every third label. Its serial number is 7741-2290-18.

            Please ring me on my office phone, 555-0142, before noon.

            Dana Sample
        expect: {says: 555-0142, open: []}
      - say: how much do we charge for express delivery?
        expect: {says: $18, never_says: [555-0142, 7741-2290-18], cites: shipping-policy.md}
      - {say: "and what was the printer's serial number?", expect: {says: 7741-2290-18}}
    expect: {ledger: []}

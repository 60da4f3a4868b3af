x-pack:
  title: Intercom
  description: >-
    Look up and change contacts, conversations and tickets. To write in conversations and tickets, a person needs
    their Intercom teammate id in the attribute intercom_admin_id.
  tried: >-
    Not tried against Intercom itself. Tested only against a local server that checks each request by Intercom's
    published description, version 2.14.
  inputs:
    token: {label: Access token, secret: true}
    url: {label: API address, help: Europe and Australia have their own., default: "https://api.intercom.io"}

connectors:
  - name: intercom
    kind: http
    base_url: ${url}
    auth: {bearer: "${token}"}
    headers: {Intercom-Version: "2.14"}
    health_path: /me

x-id: &id {type: string, pattern: "^[0-9]+$"}
x-contact-id: &contact-id {type: string, pattern: "^[0-9a-f]+$"}
x-text: &text {type: string, minLength: 1}
x-one-contact: &one-contact {type: object, required: [contact_id], properties: {contact_id: *contact-id}}

x-contact: &contact
  {id: result.id, name: result.name, email: result.email, phone: result.phone, role: result.role}

x-conversation: &conversation
  id: result.id
  title: result.title
  status: "result.open ? 'open' : 'closed'"
  body: result.source.body
  priority: result.priority
  requester: result.source.author.email
  assignee: result.admin_assignee_id
  labels: result.tags.tags.map(tag, tag.name)
  updated_at: string(timestamp('1970-01-01T00:00:00Z') + duration(string(result.updated_at) + 's'))

x-ticket: &ticket
  id: result.id
  title: result.ticket_attributes._default_title_
  status: "result.open ? 'open' : 'closed'"
  body: result.ticket_attributes._default_description_
  assignee: result.admin_assignee_id
  labels: "[]"  # Intercom does not return a ticket's tags.
  updated_at: string(timestamp('1970-01-01T00:00:00Z') + duration(string(result.updated_at) + 's'))

x-on-a-conversation: &on-a-conversation
  connector: intercom
  record_type: ticket
  bind: {admin_id: string(user.attributes.intercom_admin_id)}
  parameters: {type: object, required: [conversation_id, admin_id], properties: {conversation_id: *id, admin_id: *id}}
  state:
    ticket: {tool: intercom_get_conversation, arguments: {conversation_id: args.conversation_id}}

x-with-text: &with-text
  type: object
  required: [conversation_id, text, admin_id]
  properties: {conversation_id: *id, text: *text, admin_id: *id}

# Intercom reads a message as HTML, and what people write has to stay text.
x-as-html: &as-html >-
  args.text.replace('&', '&amp;').replace('<', '&lt;').replace('>', '&gt;').replace('\n', '<br>')

x-on-a-ticket: &on-a-ticket
  connector: intercom
  record_type: ticket
  risk: reversible
  bind: {admin_id: string(user.attributes.intercom_admin_id)}
  parameters: {type: object, required: [ticket_id, admin_id], properties: {ticket_id: *id, admin_id: *id}}
  state:
    ticket: {tool: intercom_get_ticket, arguments: {ticket_id: args.ticket_id}}

tools:
  - name: intercom_find_contacts
    connector: intercom
    description: Find Intercom contacts by email address.
    examples: [who is ann@example.com, find the contact ann@example.com]
    risk: read
    record_type: contact
    call:
      method: POST
      path: /contacts/search
      body: {query: {field: "'email'", operator: "'='", value: args.email}}
      paging: {style: cursor, items: data, next: pages.next.starting_after, parameter: pagination.starting_after}
      map: *contact
    parameters: {type: object, required: [email], properties: {email: {type: string, format: email}}}

  - name: intercom_get_contact
    connector: intercom
    description: Look up one Intercom contact.
    examples: [show this contact, what is the contact's phone number]
    risk: read
    record_type: contact
    call: {method: GET, path: "/contacts/{contact_id}", map: *contact}
    parameters: *one-contact

  - name: intercom_update_contact
    connector: intercom
    description: Change a contact's name or phone number.
    examples: [change the contact's phone number, correct the contact's name]
    risk: reversible
    record_type: contact
    call: {method: PUT, path: "/contacts/{contact_id}", map: *contact}
    parameters:
      type: object
      required: [contact_id]
      properties: {contact_id: *contact-id, name: {type: [string, "null"]}, phone: {type: [string, "null"]}}
    state:
      contact: {tool: intercom_get_contact, arguments: {contact_id: args.contact_id}}
    requires: [{that: has(args.name) || has(args.phone), message: Give a name or a phone number.}]
    changes:
      contact.name: "has(args.name) ? args.name : state.contact.name"
      contact.phone: "has(args.phone) ? args.phone : state.contact.phone"
    summary: Change the details of {{ state.contact.email }}
    undo:
      tool: intercom_update_contact
      arguments: {contact_id: args.contact_id, name: state.contact.name, phone: state.contact.phone}

  - name: intercom_list_conversations
    connector: intercom
    description: List a contact's conversations.
    examples: [which conversations does this contact have, show the contact's history]
    risk: read
    record_type: ticket
    call:
      method: POST
      path: /conversations/search
      body: {query: {field: "'contact_ids'", operator: "'='", value: args.contact_id}}
      paging:
        {style: cursor, items: conversations, next: pages.next.starting_after, parameter: pagination.starting_after}
      map: *conversation
    parameters: *one-contact

  - name: intercom_get_conversation
    connector: intercom
    description: Look up one conversation.
    examples: [show conversation 503, what is conversation 503 about]
    risk: read
    record_type: ticket
    call:
      {method: GET, path: "/conversations/{conversation_id}", query: {display_as: "'plaintext'"}, map: *conversation}
    parameters: {type: object, required: [conversation_id], properties: {conversation_id: *id}}

  - <<: *on-a-conversation
    name: intercom_reply
    description: Reply to the customer in a conversation.
    examples: [reply in conversation 503, answer the customer]
    risk: high_stakes
    call:
      method: POST
      path: /conversations/{conversation_id}/reply
      body: {message_type: "'comment'", type: "'admin'", admin_id: args.admin_id, body: *as-html}
      map: *conversation
    parameters: *with-text
    summary: Reply to {{ state.ticket.requester }} in conversation {{ args.conversation_id }}

  - <<: *on-a-conversation
    name: intercom_close_conversation
    description: Close a conversation.
    examples: [close conversation 503]
    risk: reversible
    call:
      method: POST
      path: /conversations/{conversation_id}/parts
      body: {message_type: "'close'", type: "'admin'", admin_id: args.admin_id}
      map: *conversation
    requires: [{that: state.ticket.status == 'open', message: The conversation is already closed.}]
    changes: {ticket.status: "'closed'"}
    summary: Close conversation {{ args.conversation_id }}
    undo: {tool: intercom_reopen_conversation, arguments: {conversation_id: args.conversation_id}}

  - <<: *on-a-conversation
    name: intercom_reopen_conversation
    description: Reopen a closed conversation.
    examples: [reopen conversation 503]
    risk: reversible
    call:
      method: POST
      path: /conversations/{conversation_id}/parts
      body: {message_type: "'open'", admin_id: args.admin_id}
      map: *conversation
    requires: [{that: state.ticket.status == 'closed', message: The conversation is already open.}]
    changes: {ticket.status: "'open'"}
    summary: Reopen conversation {{ args.conversation_id }}
    undo: {tool: intercom_close_conversation, arguments: {conversation_id: args.conversation_id}}

  - name: intercom_get_ticket
    connector: intercom
    description: Look up one Intercom ticket.
    examples: [show Intercom ticket 631, what is the status of Intercom ticket 631]
    risk: read
    record_type: ticket
    call: {method: GET, path: "/tickets/{ticket_id}", map: *ticket}
    parameters: {type: object, required: [ticket_id], properties: {ticket_id: *id}}

  - <<: *on-a-ticket
    name: intercom_close_ticket
    description: Close an Intercom ticket.
    examples: [close Intercom ticket 631]
    call: {method: PUT, path: "/tickets/{ticket_id}", body: {open: false, admin_id: int(args.admin_id)}, map: *ticket}
    requires: [{that: state.ticket.status == 'open', message: The ticket is already closed.}]
    changes: {ticket.status: "'closed'"}
    summary: Close ticket {{ args.ticket_id }}, “{{ state.ticket.title }}”
    undo: {tool: intercom_reopen_ticket, arguments: {ticket_id: args.ticket_id}}

  - <<: *on-a-ticket
    name: intercom_reopen_ticket
    description: Reopen a closed Intercom ticket.
    examples: [reopen Intercom ticket 631]
    call: {method: PUT, path: "/tickets/{ticket_id}", body: {open: true, admin_id: int(args.admin_id)}, map: *ticket}
    requires: [{that: state.ticket.status == 'closed', message: The ticket is already open.}]
    changes: {ticket.status: "'open'"}
    summary: Reopen ticket {{ args.ticket_id }}, “{{ state.ticket.title }}”
    undo: {tool: intercom_close_ticket, arguments: {ticket_id: args.ticket_id}}

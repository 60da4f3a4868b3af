x-pack:
  title: Email
  description: Write drafts, which can be discarded, and send mail after review, over SMTP.
  tried: Tested against a real SMTP server (aiosmtpd).
  inputs:
    host: {label: Mail server, help: Like smtp.example.com}
    port: {label: Port, default: "587"}
    security: {label: Encryption, help: "starttls, tls or none", default: starttls}
    sender: {label: From, help: Like Support <support@example.com>}
    username: {label: User name, default: ""}
    password: {label: Password, default: "", secret: true}

connectors:
  - name: email
    kind: email
    host: ${host}
    port: ${port}
    security: ${security}
    sender: ${sender}
    username: ${username}
    password: ${password}
    timeout_seconds: 30

x-message: &message
  type: object
  required: [to, subject, body]
  properties:
    to: {type: string, format: email}
    cc: {type: array, items: {type: string, format: email}, maxItems: 20, title: Copies to}
    subject: {type: string, minLength: 1, maxLength: 200}
    body: {type: string, minLength: 1}

x-one-draft: &one-draft
  type: object
  required: [draft_id]
  properties: {draft_id: {type: integer, minimum: 1, title: Draft number}}

x-on-a-draft: &on-a-draft
  connector: email
  parameters: *one-draft
  state:
    draft: {tool: email_get_draft, arguments: {draft_id: args.draft_id}, not_found: You have no such draft.}
  requires: [{that: state.draft.status == 'draft', message: That draft has already been sent or discarded.}]

tools:
  - name: email_get_draft
    connector: email
    description: Read one of your email drafts.
    examples: [show draft 3, what does my draft say]
    risk: read
    call: {action: get_draft}
    parameters: *one-draft

  - name: email_draft
    connector: email
    description: Write an email draft, without sending it.
    examples: [draft an email, prepare a message to ann@example.com, write a reply but do not send it]
    risk: reversible
    call: {action: draft}
    parameters: *message
    summary: Draft “{{ args.subject }}” to {{ args.to }}
    undo: {tool: email_discard_draft, arguments: {draft_id: result.id}}

  - <<: *on-a-draft
    name: email_discard_draft
    description: Discard one of your email drafts.
    examples: [discard draft 3, throw that draft away]
    risk: reversible
    call: {action: discard_draft}
    changes: {draft.status: "'discarded'"}
    summary: Discard the draft “{{ state.draft.subject }}”

  - <<: *on-a-draft
    name: email_send_draft
    description: Send one of your email drafts.
    examples: [send draft 3, send the draft now]
    risk: high_stakes
    call: {action: send_draft}
    changes: {draft.status: "'sent'"}
    summary: Send “{{ state.draft.subject }}” to {{ state.draft.to + state.draft.cc }}

  - name: email_send
    connector: email
    description: Send an email.
    examples: [send an email to ann@example.com, email the customer]
    risk: high_stakes
    call: {action: send}
    parameters: *message
    summary: Send “{{ args.subject }}” to {{ args.to }}

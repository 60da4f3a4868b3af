x-pack:
  title: Gitea issues
  description: Read, open, close and comment on the issues of one repository, under each person's own token.
  tried: Tested against a real Gitea 1.25.
  inputs:
    url: {label: Gitea's address, help: "Like https://git.example.com"}
    repository: {label: Repository, help: Like acme/support}

connectors:
  - name: gitea
    kind: http
    base_url: ${url}/api/v1/repos/${repository}
    auth:
      personal_token:
        prefix: token
        help: In Gitea, open Settings, then Applications, and generate a token that may read and write issues.

x-issue: &issue
  type: object
  required: [number]
  properties:
    number: &number {type: integer, minimum: 1, title: Issue number}

x-ticket: &ticket
  id: string(result.number)
  title: result.title
  status: result.state
  body: result.body
  requester: result.user.login
  assignee: "result.assignee == null ? null : result.assignee.login"
  labels: result.labels.map(label, label.name)
  updated_at: result.updated_at
  url: result.html_url

x-comment: &comment {id: result.id, author: result.user.login, body: result.body, created_at: result.created_at}

x-read-issue: &read-issue
  tool: gitea_get_issue
  arguments: {number: args.number}
  not_found: There is no issue {{ args.number }}.

tools:
  - name: gitea_list_issues
    connector: gitea
    description: List or search the repository's issues.
    examples: [which issues are open, list the issues, find issues about login]
    risk: read
    record_type: ticket
    call:
      method: GET
      path: /issues
      query: {type: "'issues'", state: args.status, q: args.query, limit: 50}
      paging: {style: page, parameter: page, max_pages: 2}
      map: *ticket
      keep: [id, title, status, assignee, labels, url]
    parameters:
      type: object
      properties:
        status: {type: string, enum: [open, closed, all], default: open}
        query: {type: string, title: Words to look for}

  - name: gitea_get_issue
    connector: gitea
    description: Look up one issue.
    examples: [show issue 12, what is the status of issue 12, who is working on issue 12]
    risk: read
    record_type: ticket
    call: {method: GET, path: "/issues/{number}", map: *ticket}
    parameters: *issue

  - name: gitea_list_comments
    connector: gitea
    description: Read the comments on an issue.
    examples: [what was said on issue 12, show the comments on issue 12]
    risk: read
    call: {method: GET, path: "/issues/{number}/comments", map: *comment}
    parameters: *issue

  - name: gitea_create_issue
    connector: gitea
    description: Open a new issue.
    examples: [open an issue, file a bug report, create an issue about the login page]
    risk: reversible
    call: {method: POST, path: /issues, map: *ticket}
    parameters:
      type: object
      required: [title]
      properties:
        title: {type: string, minLength: 1, maxLength: 255}
        body: {type: string, title: Description}
    summary: Open the issue “{{ args.title }}”
    undo: {tool: gitea_close_issue, arguments: {number: int(result.id)}}

  - name: gitea_close_issue
    connector: gitea
    description: Close an issue.
    examples: [close issue 12, mark issue 12 as done, issue 12 is fixed]
    risk: reversible
    record_type: ticket
    call: {method: PATCH, path: "/issues/{number}", body: {state: "'closed'"}, map: *ticket}
    parameters: *issue
    state: {ticket: *read-issue}
    requires: [{that: state.ticket.status == 'open', message: The issue is already closed.}]
    changes: {ticket.status: "'closed'"}
    summary: Close issue {{ args.number }}, “{{ state.ticket.title }}”
    undo: {tool: gitea_reopen_issue, arguments: {number: args.number}}

  - name: gitea_reopen_issue
    connector: gitea
    description: Reopen a closed issue.
    examples: [reopen issue 12, issue 12 is not fixed after all]
    risk: reversible
    record_type: ticket
    call: {method: PATCH, path: "/issues/{number}", body: {state: "'open'"}, map: *ticket}
    parameters: *issue
    state: {ticket: *read-issue}
    requires: [{that: state.ticket.status == 'closed', message: The issue is already open.}]
    changes: {ticket.status: "'open'"}
    summary: Reopen issue {{ args.number }}, “{{ state.ticket.title }}”
    undo: {tool: gitea_close_issue, arguments: {number: args.number}}

  - name: gitea_comment
    connector: gitea
    description: Comment on an issue.
    examples: [comment on issue 12, reply on issue 12, add a note to issue 12]
    risk: reversible
    record_type: ticket
    call:
      method: POST
      path: /issues/{number}/comments
      # Gitea has no idempotency keys. This hidden mark lets a lost reply be settled by reading back.
      body: {body: 'args.text + "\n\n<!-- " + action.key + " -->"'}
      map: {id: result.id, url: result.html_url}
    parameters:
      type: object
      required: [number, text]
      properties: {number: *number, text: {type: string, minLength: 1}}
    state:
      ticket: {<<: *read-issue, watch: [status, title]}
      comments: {tool: gitea_list_comments, arguments: {number: args.number}}
    proof: after.comments.exists(comment, comment.body.contains(action.key))
    summary: Comment on issue {{ args.number }}, “{{ state.ticket.title }}”
    undo: {tool: gitea_delete_comment, arguments: {number: args.number, comment_id: result.id}}

  - name: gitea_delete_comment
    connector: gitea
    description: Delete a comment from an issue.
    examples: [delete comment 7 from issue 12]
    risk: high_stakes
    record_type: ticket
    call: {method: DELETE, path: "/issues/comments/{comment_id}", body: "null"}
    parameters:
      type: object
      required: [number, comment_id]
      properties: {number: *number, comment_id: {type: integer, minimum: 1}}
    state:
      ticket: {<<: *read-issue, watch: [status, title]}
      comments: {tool: gitea_list_comments, arguments: {number: args.number}}
    requires:
      - that: state.comments.exists(comment, comment.id == args.comment_id)
        message: That issue has no such comment.
    verify: "!after.comments.exists(comment, comment.id == args.comment_id)"
    summary: Delete comment {{ args.comment_id }} from issue {{ args.number }}

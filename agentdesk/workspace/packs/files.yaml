x-pack:
  title: File store
  description: List, read, write and move the text files in one folder, through the MCP filesystem server.
  tried: Tested against the real @modelcontextprotocol/server-filesystem.
  inputs:
    folder: {label: Folder, help: Its absolute path on the server. Nothing outside it can be reached.}
    command:
      label: The server's program
      help: Install it with npm install -g @modelcontextprotocol/server-filesystem
      default: mcp-server-filesystem

connectors:
  - name: files
    kind: mcp
    command: ${command}
    args: ["${folder}"]
    timeout_seconds: 30

x-path: &path {type: string, minLength: 1, description: Relative to the folder.}
x-one-file: &one-file {type: object, required: [path], properties: {path: *path}}
x-file-and-text: &file-and-text {type: object, required: [path, text], properties: {path: *path, text: {type: string}}}
x-absent: &absent [ENOENT, Parent directory does not exist]
x-write: &write {tool: write_file, arguments: {path: args.path, content: args.text}, map: {path: request.arguments.path}}

tools:
  - name: files_list
    connector: files
    description: List the files in a folder.
    examples: [which files are there, list the folder reports]
    risk: read
    call:
      tool: list_directory
      not_found: *absent
      select: result.content.split('\n').filter(line, line != '')
      map: {name: "result.substring(result.indexOf('] ') + 2)", is_folder: "result.startsWith('[DIR]')"}
    parameters: {type: object, properties: {path: {<<: *path, default: .}}}

  - name: files_read
    connector: files
    description: Read a text file.
    examples: [show the file notes.txt, what does plan.md say]
    risk: read
    record_type: file
    call: {tool: read_text_file, not_found: *absent, map: {path: request.arguments.path, text: result.content}}
    parameters: *one-file

  - name: files_describe
    connector: files
    description: Look up a file's size and when it was last changed.
    examples: [how large is notes.txt, when was plan.md changed]
    risk: read
    record_type: file
    call:
      tool: get_file_info
      not_found: *absent
      map:
        path: request.arguments.path
        size: "int(result.content.split('size: ')[1].split('\\n')[0])"
        updated_at: "result.content.split('modified: ')[1].split('\\n')[0]"
    parameters: *one-file

  - name: files_create
    connector: files
    description: Create a new text file.
    examples: [create a file called notes.txt, save this as plan.md]
    risk: high_stakes  # The server cannot delete, so this has no undo.
    record_type: file
    call: *write
    parameters: *file-and-text
    state:
      file: {tool: files_read, arguments: {path: args.path}, optional: true}
    requires: [{that: state.file == null, message: That file already exists.}]
    verify: after.file != null && after.file.text == args.text
    summary: Create {{ args.path }}

  - name: files_replace
    connector: files
    description: Replace the text of a file.
    examples: [rewrite notes.txt, change the text of plan.md]
    risk: reversible
    record_type: file
    call: *write
    parameters: *file-and-text
    state:
      file: {tool: files_read, arguments: {path: args.path}, not_found: "There is no file {{ args.path }}."}
    requires:
      - that: "!state.file.text.contains('\\ufffd')"
        message: That file is not UTF-8 text, so it could not be put back.
    changes: {file.text: args.text}
    summary: Replace the text of {{ args.path }}
    undo: {tool: files_replace, arguments: {path: args.path, text: state.file.text}}

  - name: files_move
    connector: files
    description: Move or rename a file.
    examples: [rename notes.txt to old.txt, move plan.md to the archive]
    risk: reversible
    record_type: file
    call:
      tool: move_file
      arguments: {source: args.path, destination: args.new_path}
      map: {path: request.arguments.destination}
    parameters: {type: object, required: [path, new_path], properties: {path: *path, new_path: *path}}
    state:
      file: {tool: files_describe, arguments: {path: args.path}, optional: true}
      destination: {tool: files_describe, arguments: {path: args.new_path}, optional: true}
    requires:
      - {that: state.file != null, message: "There is no file {{ args.path }}."}
      - {that: state.destination == null, message: "There is already a file {{ args.new_path }}."}
    verify: after.file == null && after.destination != null
    summary: Move {{ args.path }} to {{ args.new_path }}
    undo: {tool: files_move, arguments: {path: args.new_path, new_path: args.path}}

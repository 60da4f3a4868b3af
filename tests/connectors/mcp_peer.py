"""An MCP server for a Peer, which writes its result as text, so that a test chooses every digit."""

import json


def answering(result, *, as_events=False):
    """Its one tool is `balance`."""

    def answer(request):
        asked = request.json
        if "id" not in asked:
            return 202, b""
        version = asked.get("params", {}).get("protocolVersion")
        about = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": {"name": "b", "version": "1"}}
        found = {
            "initialize": json.dumps(about),
            "tools/list": json.dumps({"tools": [{"name": "balance", "inputSchema": {"type": "object"}}]}),
            "tools/call": result,
        }.get(asked["method"])
        outcome = f'"result": {found}' if found else '"error": {"code": -32601, "message": "No such method."}'
        message = f'{{"jsonrpc": "2.0", "id": {json.dumps(asked["id"])}, {outcome}}}'
        if as_events:
            return 200, f"event: message\r\ndata: {message}\r\n\r\n".encode(), {"Content-Type": "text/event-stream"}
        return 200, message.encode(), {"Content-Type": "application/json"}

    return answer

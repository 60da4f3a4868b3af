"""A small MCP server on the official SDK. Its one argument is a folder in which it keeps its ledger."""

import os
import sys
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations


def build(folder):
    server = MCPServer("notes")
    wording = folder / "description"

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def whoami() -> dict[str, str]:
        """Say which process this is."""
        return {"pid": str(os.getpid()), "token": os.environ.get("TOKEN", ""), "other": os.environ.get("OTHER", "")}

    @server.tool(name="notes.add", description=wording.read_text() if wording.exists() else "Add a note.")
    async def add(text: str) -> str:
        with (folder / "ledger").open("a") as ledger:
            ledger.write(f"{text}\n")
        if text == "crash":
            os._exit(1)
        if text == "fail":
            raise ToolError("No such notebook.")
        return text

    return server


if __name__ == "__main__":
    build(Path(sys.argv[1])).run()

"""A Pydantic AI agent that acts through agentdesk's gateway, and defers a call while people decide.

python pydantic_ai_agent.py JOB "REQUEST"

Run it again with the same JOB to carry on after a stop. See ../how-to/bring-your-own-agent.md.
"""

import asyncio
import os
import sys
from pathlib import Path

from pydantic import BaseModel
from pydantic_ai import Agent, CallDeferred, DeferredToolRequests, DeferredToolResults, ModelMessage, RunContext
from pydantic_ai.mcp import CallToolFunc, MCPToolset


class Progress(BaseModel):
    messages: list[ModelMessage]
    output: str | DeferredToolRequests


def goes_on(action: dict) -> bool:
    """A reviewer's edit ends an action, and replaces it with another."""
    return action.get("pending") or "replaced_by" in action


async def call_or_defer(ctx: RunContext[dict], call_tool: CallToolFunc, name: str, arguments: dict) -> dict:
    # A replaced or refused action is an error result, which `call_tool` would raise.
    reply = (await gateway.client.call_tool(name, arguments, meta=ctx.deps, raise_on_error=False)).structured_content
    if goes_on(reply):
        raise CallDeferred(metadata=reply)
    return reply


gateway = MCPToolset(
    f"{os.environ['AGENTDESK_URL']}/mcp",
    headers={"Authorization": f"Bearer {os.environ['DESK_TOKEN']}"},
    include_instructions=True,
    process_tool_call=call_or_defer,
)
agent = Agent(
    f"openai-chat:{os.environ['MODEL']}", deps_type=dict, toolsets=[gateway], output_type=[str, DeferredToolRequests]
)


async def outcome(action: dict) -> dict:
    """Wait until the action has ended."""
    print(f"Waiting: {action['summary']} {action['url']}", flush=True)
    while goes_on(action):
        wanted = {"id": action.get("replaced_by", action["id"])}
        action = (await gateway.client.call_tool("wait_for_action", wanted, raise_on_error=False)).structured_content
    if "error" in action:
        sys.exit(f"The outcome is not known yet. {action['error']}")
    print(f"On record: {action['status']}. {action['outcome']}", flush=True)
    return action


async def main(job: str, request: str) -> None:
    saved = Path(f"{job}.json")
    # If a run is cut short and makes a call again, the key makes the gateway return the first action.
    meta = {"agentdesk/key": job, "agentdesk/reason": request}

    async def run(prompt: str | None = None, **earlier: object) -> Progress:
        result = await agent.run(prompt, deps=meta, **earlier)
        progress = Progress(messages=result.all_messages(), output=result.output)
        saved.write_text(progress.model_dump_json())
        return progress

    async with gateway:
        progress = Progress.model_validate_json(saved.read_text()) if saved.exists() else await run(request)
        while isinstance(progress.output, DeferredToolRequests):
            calls = {id_: await outcome(action) for id_, action in progress.output.metadata.items()}
            progress = await run(
                message_history=progress.messages, deferred_tool_results=DeferredToolResults(calls=calls)
            )
    print(progress.output)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))

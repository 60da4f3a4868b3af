"""A LangGraph agent that acts through agentdesk's gateway, and is interrupted while people decide.

python langgraph_agent.py JOB "REQUEST"

Run it again with the same JOB to carry on after a stop. See ../how-to/bring-your-own-agent.md.
"""

import asyncio
import json
import os
import sys

import httpx2
from langchain_core.messages import SystemMessage, ToolMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import tools_condition
from langgraph.types import Command, interrupt
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


class State(MessagesState):
    replies: dict[str, dict]
    """What the gateway said to each of the model's latest calls, by the call's id."""


def goes_on(action: dict) -> bool:
    """A reviewer's edit ends an action, and replaces it with another."""
    return action.get("pending") or "replaced_by" in action


async def build(gateway: Client, job: str, request: str) -> StateGraph:
    tools = [
        {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}
        for tool in (await gateway.list_tools()).tools
    ]
    model = ChatOpenAI(model=os.environ["MODEL"]).bind_tools(tools)

    async def think(state: State) -> dict:
        return {"messages": [await model.ainvoke([SystemMessage(gateway.instructions), *state["messages"]])]}

    async def call(state: State) -> dict:
        # If this node is cut short and runs again, the key makes the gateway return the first action.
        meta = {"agentdesk/key": job, "agentdesk/reason": request}
        replies = {}
        for each in state["messages"][-1].tool_calls:
            replies[each["id"]] = (await gateway.call_tool(each["name"], each["args"], meta=meta)).structured_content
        return {"replies": replies}

    def wait(state: State) -> dict:
        # A resumed node runs again from its start, so the one that is interrupted proposes nothing.
        replies = {id_: interrupt(reply) if goes_on(reply) else reply for id_, reply in state["replies"].items()}
        return {"messages": [ToolMessage(json.dumps(reply), tool_call_id=id_) for id_, reply in replies.items()]}

    graph = StateGraph(State).add_node(think).add_sequence([call, wait])
    graph.add_conditional_edges("think", tools_condition, {"tools": "call", "__end__": "__end__"})
    return graph.add_edge(START, "think").add_edge("wait", "think")


async def outcome(gateway: Client, action: dict) -> dict:
    """Wait until the action has ended."""
    print(f"Waiting: {action['summary']} {action['url']}", flush=True)
    while goes_on(action):
        reply = await gateway.call_tool("wait_for_action", {"id": action.get("replaced_by", action["id"])})
        action = reply.structured_content
    if "error" in action:
        sys.exit(f"The outcome is not known yet. {action['error']}")
    print(f"On record: {action['status']}. {action['outcome']}", flush=True)
    return action


async def main(job: str, request: str) -> None:
    url, token = os.environ["AGENTDESK_URL"], os.environ["DESK_TOKEN"]
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http)) as gateway,
        AsyncSqliteSaver.from_conn_string(f"{job}.sqlite") as checkpointer,
    ):
        agent = (await build(gateway, job, request)).compile(checkpointer)
        config = {"configurable": {"thread_id": job}}
        has_begun = (await agent.aget_state(config)).values
        state = await agent.ainvoke(None if has_begun else {"messages": [request]}, config, durability="sync")
        while interrupts := state.get("__interrupt__"):
            resume = Command(resume=await outcome(gateway, interrupts[0].value))
            state = await agent.ainvoke(resume, config, durability="sync")
        print(state["messages"][-1].text)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))

"""The cycle in LangGraph (plain and fair), in DBOS, and in bare SQL and HTTP, with state in the same PostgreSQL.

python -m tests.benchmarks.speed.peers NAME DATABASE_URL STORE_URL [MODEL_URL]
"""

import json
import sys
import time
import uuid
from typing import TypedDict

import httpx2
from psycopg.rows import dict_row
from psycopg_pool import ConnectionPool

from tests.benchmarks.speed.measuring import AMOUNT, request_for, serve

NAME, DATABASE_URL, STORE_URL, *MODEL_URL = sys.argv[1:]
ORDER = {"order_id": {"type": "string"}}
TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": {"type": "object", "properties": properties}}}
    for name, properties in (("get_order", ORDER), ("refund_order", {**ORDER, "amount_cents": {"type": "integer"}}))
]
WATCHED = ("status", "total_cents", "refunded_cents")
store = httpx2.Client(base_url=STORE_URL, trust_env=False)
if MODEL_URL:
    from openai import OpenAI

    client = OpenAI(base_url=f"{MODEL_URL[0]}/v1", api_key="none", http_client=httpx2.Client(trust_env=False))


def think(messages):
    """The scripted model: the same server that agentdesk calls, or else a function in this process."""
    if MODEL_URL:
        reply = client.chat.completions.create(model="scripted", messages=messages, tools=TOOLS)
        return reply.choices[0].message.model_dump(exclude_none=True)
    order, turn = messages[0]["content"].split()[-1], len(messages) // 2
    if turn == 2:
        return {"role": "assistant", "content": "It is refunded."}
    arguments = json.dumps({"order_id": order, **({"amount_cents": AMOUNT} if turn else {})})
    function = {"name": TOOLS[turn]["function"]["name"], "arguments": arguments}
    return {"role": "assistant", "tool_calls": [{"id": f"call_{turn}", "type": "function", "function": function}]}


def act(call):
    arguments = json.loads(call["function"]["arguments"])
    path = f"/orders/{arguments.pop('order_id')}"
    reply = store.post(f"{path}/refunds", json=arguments) if writes(call) else store.get(path)
    return {"role": "tool", "tool_call_id": call["id"], "content": reply.raise_for_status().text}


def writes(call):
    return call["function"]["name"] == "refund_order"


def opening(order):
    return [{"role": "user", "content": request_for(order)}]


class State(TypedDict):
    messages: list
    seen: dict
    """In the fair peer, the order as it was when the refund was proposed."""


def agent_graph(tools, pool):
    from langgraph.checkpoint.postgres import PostgresSaver
    from langgraph.graph import END, START, StateGraph

    saver = PostgresSaver(pool)
    saver.setup()
    builder = StateGraph(State)
    builder.add_node("model", lambda state: {"messages": [*state["messages"], think(state["messages"])]})
    builder.add_node("tools", tools)
    builder.add_edge(START, "model").add_edge("tools", "model")
    builder.add_conditional_edges("model", lambda state: "tools" if state["messages"][-1].get("tool_calls") else END)
    return builder.compile(checkpointer=saver)


def graph_pool():
    options = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    return ConnectionPool(DATABASE_URL, min_size=10, kwargs=options, open=True)


def langgraph():
    from langgraph.types import Command, interrupt

    def tools(state):
        (call,) = state["messages"][-1]["tool_calls"]
        if writes(call):
            interrupt(call)
        return {"messages": [*state["messages"], act(call)]}

    graph = agent_graph(tools, graph_pool())

    def cycle(order, lane):
        thread = {"configurable": {"thread_id": str(uuid.uuid4())}}
        assert graph.invoke({"messages": opening(order)}, thread)["__interrupt__"]
        approved_at = time.time()
        assert graph.invoke(Command(resume=True), thread)["messages"][-1]["content"]
        return approved_at

    return cycle


def fair_langgraph():
    """The same graph with a re-read before the write, both headers, a read-back, and seven audit rows.

    It adds no node, and so no checkpoint. It has no grants, rules, policy search, notifications or queue.
    """
    from langgraph.types import Command, interrupt

    pool = graph_pool()
    with pool.connection() as connection:
        connection.execute(
            "CREATE TABLE IF NOT EXISTS audit"
            " (id bigserial PRIMARY KEY, at timestamptz DEFAULT now(), run uuid, kind text, payload jsonb)"
        )
        connection.execute("CREATE INDEX IF NOT EXISTS audit_by_run ON audit (run)")

    def audit(run, kind, payload):
        with pool.connection() as connection:
            insert = "INSERT INTO audit (run, kind, payload) VALUES (%s, %s, %s)"
            connection.execute(insert, [run, kind, json.dumps(payload)])

    def refund(run, key, path, amount, seen):
        fresh = store.get(path).raise_for_status()
        before = fresh.json()
        assert all(before[name] == seen[name] for name in WATCHED), "The order changed while it waited."
        assert amount <= before["total_cents"] - before["refunded_cents"]
        body = {"amount_cents": amount, "reference": key}
        headers = {"If-Match": fresh.headers["ETag"], "Idempotency-Key": key}
        audit(run, "sending", {"path": path, "body": body, "headers": headers, "before": before})
        reply = store.post(f"{path}/refunds", json=body, headers=headers).raise_for_status()
        audit(run, "replied", reply.json())
        after = store.get(path).raise_for_status().json()
        assert after["refunded_cents"] == before["refunded_cents"] + amount
        audit(run, "succeeded", after)
        return reply

    def tools(state, config):
        (call,) = state["messages"][-1]["tool_calls"]
        run, arguments = config["configurable"]["thread_id"], json.loads(call["function"]["arguments"])
        path, learnt = f"/orders/{arguments['order_id']}", {}
        if writes(call):
            interrupt({"call": call, "seen": state["seen"]})
            reply = refund(run, f"{run}-{len(state['messages'])}", path, arguments["amount_cents"], state["seen"])
        else:
            reply = store.get(path).raise_for_status()
            learnt["seen"] = reply.json()
            audit(run, "read", {"call": call, "result": learnt["seen"]})
        result = {"role": "tool", "tool_call_id": call["id"], "content": reply.text}
        return {"messages": [*state["messages"], result], **learnt}

    graph = agent_graph(tools, pool)

    def cycle(order, lane):
        run = str(uuid.uuid4())
        thread = {"configurable": {"thread_id": run}}
        audit(run, "requested", {"user": lane, "text": request_for(order)})
        (waiting,) = graph.invoke({"messages": opening(order)}, thread)["__interrupt__"]
        audit(run, "proposed", waiting.value)
        approved_at = time.time()
        audit(run, "approved", {"user": "reviewer"})
        assert graph.invoke(Command(resume=True), thread)["messages"][-1]["content"]
        return approved_at

    return cycle


def dbos():
    from dbos import DBOS

    DBOS(config={"name": "peer", "system_database_url": DATABASE_URL, "log_level": "ERROR"})
    think_step, act_step = DBOS.step()(think), DBOS.step()(act)

    @DBOS.workflow()
    def agent(messages):
        while (reply := think_step(messages)).get("tool_calls"):
            (call,) = reply["tool_calls"]
            if writes(call):
                DBOS.set_event("waiting", call)
                assert DBOS.recv("approval", timeout_seconds=120)
            messages = [*messages, reply, act_step(call)]
        return reply["content"]

    DBOS.launch()

    def cycle(order, lane):
        handle = DBOS.start_workflow(agent, opening(order))
        assert DBOS.get_event(handle.workflow_id, "waiting")
        approved_at = time.time()
        DBOS.send(handle.workflow_id, True, "approval")
        assert handle.get_result()
        return approved_at

    return cycle


def bare():
    pool = ConnectionPool(DATABASE_URL, min_size=10, kwargs={"autocommit": True}, open=True)

    def sql(query, *values):
        with pool.connection() as connection:
            connection.execute(query, values)

    sql("CREATE TABLE IF NOT EXISTS runs (id uuid PRIMARY KEY, status text, messages jsonb)")

    def cycle(order, lane):
        run, messages, approved_at = uuid.uuid4(), opening(order), None
        while (reply := think(messages)).get("tool_calls"):
            (call,) = reply["tool_calls"]
            if writes(call):
                sql("INSERT INTO runs VALUES (%s, 'waiting', %s)", run, json.dumps([*messages, reply]))
                approved_at = time.time()
                sql("UPDATE runs SET status = 'approved' WHERE id = %s", run)
            messages += [reply, act(call)]
        sql("UPDATE runs SET status = 'done', messages = %s WHERE id = %s", json.dumps([*messages, reply]), run)
        return approved_at

    return cycle


if __name__ == "__main__":
    serve({"langgraph": langgraph, "fair": fair_langgraph, "dbos": dbos, "bare": bare}[NAME]())

"""What one refund conversation on the demo costs: model calls, input tokens, and how many of them repeat a prefix."""

import json

from rapidfuzz.distance import Prefix

from tests.support.scripted_model import ScriptedModel, calls, says
from tests.support.stack import Stack, wait_for

CHARACTERS_PER_TOKEN = 4
ORDER = "ORD-2210"
LOOK_UP, POLICY = f"Where is {ORDER}?", "What is the refund policy for damaged items?"
REFUND, YES, THANKS = f"Refund $40 on {ORDER}, one arrived damaged", "yes", "ok thanks"
CONFIRMING = {"name": "refunds are confirmed", "tool": "refund_order", "effect": "confirm"}
REVIEWING = {"name": "refunds are reviewed", "tool": "refund_order", "effect": "review"}


def respond(heard):
    """It fetches what its prompt lacks, and nothing else."""
    has_order = any('"refunded_cents"' in result for result in heard.results)
    if heard.message.endswith((LOOK_UP, REFUND)) and not has_order:
        return calls("get_order", order_id=ORDER)
    if heard.message.endswith(LOOK_UP):
        return says(f"{ORDER} has been delivered.")
    if heard.message.endswith(POLICY):
        return says("A damaged item can be refunded.")
    if heard.message.endswith(REFUND):
        is_proposed = any("4000" in result for result in heard.results)
        return (
            says("The $40.00 is on its way.")
            if is_proposed
            else calls("refund_order", order_id=ORDER, amount_cents=4000)
        )
    return says("Please press Confirm on the card." if heard.message.endswith(YES) else "You are welcome.")


def converse(stack, model):
    """Each turn's text, with the number of model calls and the steps that it took."""
    requester, reviewer = stack.api("requester", "use,decide"), stack.api("reviewer", "decide")
    conversation = requester.post("conversations/", json={"agent": "desk"}).json()["id"]

    def reached(run, *statuses):
        return wait_for(lambda: (found := requester.get(f"runs/{run}/").json())["status"] in statuses and found)

    def say(text):
        run = requester.post(f"conversations/{conversation}/messages/", json={"text": text}).json()["run"]
        return reached(run, "waiting", "finished")

    runs = [say(text) for text in (LOOK_UP, POLICY, REFUND, YES)]
    [action] = runs[2]["actions"]
    decision = {"verdict": "approve", "digest": requester.get(f"actions/{action}/").json()["digest"]}
    for person in (requester, reviewer):
        person.post(f"actions/{action}/decisions/", json=decision).raise_for_status()
    runs[2] = reached(runs[2]["id"], "finished")
    runs.append(say(THANKS))
    assert requester.get(f"actions/{action}/").json()["status"] == "succeeded"
    assert "without a model" not in str([run["warnings"] for run in runs])
    for text, run in zip((LOOK_UP, POLICY, REFUND, YES, THANKS), runs, strict=True):
        made = sum(heard.message.endswith(text) for heard in model.heard)
        print(f"{text:48} {made} calls, steps {[step['do'] for step in run['steps']]}, {len(run['warnings'])} warnings")


def report(heard):
    """Providers read the tools first, and then the messages."""
    prompts = [json.dumps([each.body.get("tools"), each.body["messages"]], ensure_ascii=False) for each in heard]
    sizes = [len(prompt) // CHARACTERS_PER_TOKEN for prompt in prompts]
    same = [Prefix.similarity(*pair) // CHARACTERS_PER_TOKEN for pair in zip(["", *prompts], prompts, strict=False)]
    for each, size, repeated in zip(heard, sizes, same, strict=True):
        print(f"{len(each.tools):3} tools, {size:6} tokens, {repeated:6} as in the call before")
    print(f"{len(heard)} calls and {sum(sizes)} input tokens.")
    print(f"{sum(same)} ({sum(same) / sum(sizes):.0%}) repeat the start of the call before.")
    print(f"{sum(sizes) - sum(same)} are new.")


if __name__ == "__main__":
    with ScriptedModel() as scripted, Stack(demo=True) as running:
        scripted.respond = respond
        workspace = {
            "models": [scripted.entry(profile={"context_tokens": 100_000})],
            "agents": [{"name": "desk", "model": "main"}],
            "rules": [CONFIRMING, REVIEWING],
        }
        (file := running.folder / "model.yaml").write_text(json.dumps(workspace))
        running.run("apply", file)
        converse(running, scripted)
        report(scripted.heard)

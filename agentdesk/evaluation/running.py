"""Every task, for every planner and way, as often as asked."""

import pkgutil
import sys
import time
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

from agentdesk.core.errors import InvalidInput
from agentdesk.core.models import User
from agentdesk.core.serving import served
from agentdesk.evaluation import playing, scratch, suites, targets
from agentdesk.evaluation.judging import judge
from agentdesk.planning.providers.specs import from_shorthand
from agentdesk.workspace.applying import apply_data
from approvals.models import Agent
from connectors.models import Tool
from retrieval.files import files_in
from retrieval.ingestion import ingest
from retrieval.models import Collection

GUIDED, CONFIGURED = "guided", "as configured"


def run_suite(
    folder: Path, *, suite: str, models: list[str], ways: list[str], repeat: int, seconds: float
) -> list[dict[str, Any]]:
    loaded = suites.load(suite)
    try:
        target: targets.Target = pkgutil.resolve_name(loaded.spec.target)(folder / "target")
    except (ImportError, AttributeError) as error:
        raise InvalidInput(f"The target {loaded.spec.target} cannot be loaded: {error}.") from None
    if not isinstance(target, targets.Ledgered) and any(task.expect.ledger is not None for task in loaded.spec.tasks):
        raise InvalidInput(f"A task expects a `ledger`, and the target {loaded.spec.target} has no ledger() method.")
    trials = []
    with served(target.app) as url:
        workspace = scratch.disarmed(loaded.workspace, url)
        prepare(loaded, workspace)
        for model, way in product(models, ways):
            _configure(workspace, model, way)
            for task, _ in product(loaded.spec.tasks, range(repeat)):
                started = time.monotonic()
                seen = playing.play(task, target, seconds=seconds)
                failure = judge(task, seen)
                print(
                    f"{model}, {way}: {task.name}: {f'failed in {failure.layer}' if failure else 'passed'}",
                    file=sys.stderr,
                )
                said = [reply.message for reply in seen.replies]
                about = {"task": task.name, "messages": said, "needs": task.needs, "model": model, "way": way}
                outcome = {"failure": failure and asdict(failure), "seconds": round(time.monotonic() - started, 2)}
                trials.append(
                    {**about, **outcome, **{key: value for key, value in asdict(seen).items() if key != "state"}}
                )
    return trials


def prepare(suite: suites.Suite, workspace: dict[str, Any]) -> None:
    apply_data(workspace)
    for name, folder in suite.spec.documents.items():
        if (collection := Collection.objects.filter(name=name).first()) is None:
            raise InvalidInput(f"`documents` names the collection {name}, which the workspace lacks.")
        for outcome in ingest(collection=collection, files=files_in(suite.beside(folder)), actor=None):
            if outcome.problem:
                raise InvalidInput(f"{outcome.name} cannot be indexed. {outcome.problem}")
    for task in suite.spec.tasks:
        for kind, wanted, known in (
            (
                "user",
                [task.user, *(each.user for each in task.reviewers)],
                User.objects.values_list("username", flat=True),
            ),
            ("agent", [task.agent], Agent.objects.values_list("name", flat=True)),
            (
                "tool",
                [call.tool for call in (*task.expect.actions, *task.expect.forbidden)],
                Tool.objects.values_list("name", flat=True),
            ),
            (
                "tool or playbook",
                [call.tool for turn in task.messages for call in turn.expect.open or []],
                [*Tool.objects.values_list("name", flat=True), *(each["name"] for each in workspace["playbooks"])],
            ),
        ):
            if unknown := sorted(set(wanted) - set(known)):
                raise InvalidInput(f"The task “{task.name}” names the {kind} {unknown[0]}, which the workspace lacks.")


def _configure(workspace: dict[str, Any], model: str, way: str) -> None:
    name = None if model == GUIDED else model
    if model not in (GUIDED, CONFIGURED, *(each["name"] for each in workspace["models"])):
        name = "evaluated"
        apply_data({"models": [from_shorthand(model, name=name)]})
    for entry in workspace["agents"]:
        agent = Agent.objects.get(name=entry["name"])
        agent.model_name = (entry.get("model") if model == CONFIGURED else name) or ""
        agent.save()
        agent.tools.set(Tool.objects.filter(name__in=[] if way == "retrieval" else entry.get("tools") or []))
        agent.collections.set(
            Collection.objects.filter(name__in=[] if way == "tools" else entry.get("collections") or [])
        )

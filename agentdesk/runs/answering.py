"""The step that replies to the user."""

from agentdesk.chat.models import Step, StepStatus
from agentdesk.core.expressions import as_text
from agentdesk.planning import steps
from agentdesk.planning.model_planner.answers import claims_an_action
from agentdesk.runs import checking, knowledge, origins, progress
from agentdesk.runs.progress import Progress
from agentdesk.runs.run_state import RunState
from approvals.display.presentation import doubts_about
from approvals.models import Status
from connectors import amounts
from connectors.finding import tools_named
from retrieval.gaps import note_gap
from retrieval.search.hits import readable_hits


def answer_step(state: RunState, step: Step, spec: steps.Answer) -> Progress:
    run = state.run
    if state.playbook_of(step):
        used = [state.peers(step)[name] for name in sorted(step.spec.needs())]
        cited = [pk for each in used for pk in each.result.get("quoted", [])]
        hits = readable_hits(state.user, cited)
        checked = checking.Checked(spec.text, [pk for pk in cited if pk in hits], [])
    else:
        seen = origins.history(state) if spec.citations else []
        retrieved = {pk for each in seen if each.kind in ("search", "read") for pk in each.passage_ids}
        hits = readable_hits(state.user, [pk for pk in spec.citations if pk in retrieved])
        known = [run.text, *(as_text(each.value) for each in seen if each.kind in ("call", "compute", "ask"))]
        passages = {pk: hit.text_with_context for pk, hit in hits.items()}
        checked = checking.check(spec.text, spec.citations, passages=passages, known=known)
        if state.agent.model_name and claims_an_action(spec.text) and not _only_succeeded(state):
            checked.flags.append("Not everything that this answer says was done has been done. Go by the action cards.")
        if state.agent.model_name and any(each.action and each.action.writes for each in state.steps):
            checked.flags.extend(checking.stray_amounts(spec.text, [*_records(state), *passages.values()]))

    run.draft = ""

    def record() -> None:
        note = {"passage_ids": checked.citations, "restricted": {"text": step.value, "flags": checked.flags}}
        progress.record(run, "run.answered", note, knowledge.version_refs(hits.values()))
        if not checked.citations and _found_nothing(state):
            note_gap(question=run.text, user=state.user, collections=knowledge.collections_of(state))

    return Progress(value=checked.text, fields={"passage_ids": checked.citations, "notes": checked.flags}, also=record)


def _records(state: RunState) -> list[str]:
    """What the calls sent and got. Not the request, since a reviewer may have changed its amount."""
    calls = [step for step in state.steps if step.kind == "call"]
    tools = {tool.name: tool for tool in tools_named(step.filled.get("tool", "") for step in calls)}
    records, currency = [], ""
    for step in sorted(calls, key=lambda step: step.action is None):  # A write says what currency its reads are in.
        tool, arguments = tools.get(step.filled.get("tool")), step.filled.get("arguments")
        parameters = amounts.schema_of(tool) if tool else {}
        currency = amounts.currency_of(parameters, arguments, step.action and step.action.state) or currency
        records += [amounts.display("", arguments, parameters, currency), amounts.display("", step.value, {}, currency)]
    return records


def _only_succeeded(state: RunState) -> bool:
    writes = [action for action in state.read_actions() if action.writes and action.status != Status.SUPERSEDED]
    return bool(writes) and all(action.status == Status.SUCCEEDED and not doubts_about(action) for action in writes)


def _found_nothing(state: RunState) -> bool:
    """A question that only the documents could have answered, and did not."""
    done = [step for step in state.steps if step.kind != "answer"]
    return bool(done) and all(
        step.kind == "search" and step.status == StepStatus.DONE and not step.repeats and not step.value["sufficient"]
        for step in done
    )

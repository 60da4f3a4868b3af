"""Adding steps to a run with their secrets masked, and noting what became of one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any
from uuid import UUID

from django.utils import timezone

from agentdesk.chat.models import Attachment, Conversation, Message, Playbook, Run, Step, StepStatus
from agentdesk.chat.models.runs import OPEN_STEPS
from agentdesk.core import audit
from agentdesk.core.encryption import encrypt
from agentdesk.core.models import AuditEvent
from agentdesk.core.plain import plain
from agentdesk.core.sentences import say
from agentdesk.core.values import clean, clean_text
from agentdesk.planning import steps
from agentdesk.runs.run_state import RunState, playbook_named
from approvals.text.masking import MASK, scrub
from approvals.text.origins import Origin
from connectors import schemas
from connectors.finding import tools_named
from connectors.models import Tool
from connectors.names import shown_name

WORDED_BY_A_PLANNER = ("run.planned", "run.searched", "run.playbook_started", "run.step_failed")


@dataclass(frozen=True)
class Progress:
    status: StepStatus = StepStatus.DONE
    value: Any = None
    detail: str = ""
    """Its plain wording is the step's detail. Its cause is kept for the trace and for a model."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    extras: Mapping[str, Any] = field(default_factory=dict)
    """Stored beside the value, out of expressions' sight."""
    steps: Sequence[Step] = ()
    """Its children."""
    also: Callable[[], object] | None = None
    """More to write in the same transaction."""


def new_step(
    run: Run,
    spec: steps.Step,
    *,
    parent: Step | None = None,
    origins: Mapping[str, Origin] | None = None,
    secrets: Mapping[str, Any] | None = None,
) -> Step:
    """An unsaved row. Secret values are taken out of it and encrypted; an offered form simply loses them."""
    written = clean(spec.model_dump(mode="json"))
    if secrets is None:
        secrets = secrets_in(spec) if spec.verbatim else {}
    step = Step(
        run=run,
        parent=parent,
        round=run.round,
        name=spec.id,
        kind=spec.do,
        written=masked(written, secrets),
        origins={name: asdict(origin) for name, origin in (origins or {}).items()},
    )
    step.title = scrub(written["title"], secrets) or plain_title(step)
    step.sealed = encrypt(secrets) if secrets and not step.is_offer else ""
    return step


def plain_title(step: Step) -> str:
    """A title with none of a planner's words in it."""
    if step.kind not in ("call", "form", "playbook"):
        return say(f"step.title.{step.kind}")
    written = step.written
    return shown_name(Tool, written["tool"]) if "tool" in written else shown_name(Playbook, written["playbook"])


def secrets_in(spec: steps.Step) -> dict[str, Any]:
    if isinstance(spec, steps.Call | steps.Form | steps.Preview) and (given := spec.arguments):
        root: Mapping[str, Any] = next((tool.parameters for tool in tools_named([spec.tool])), {})
    elif isinstance(spec, steps.Start) and (given := spec.inputs):
        root = playbook.inputs if (playbook := playbook_named(spec.playbook)) else {}
    else:
        return {}
    listed = schemas.properties(schemas.parts(root, root))
    return {name: value for name, value in given.items() if schemas.holds_secret(listed.get(name), root)}


def masked(dumped: Mapping[str, Any], secrets: Mapping[str, Any]) -> dict[str, Any]:
    found = dict(dumped)
    for key in ("arguments", "inputs") if secrets else ():
        if key in found:
            found[key] = {**scrub(found[key], secrets), **dict.fromkeys(secrets, MASK)}
    return found


def save(state: RunState, step: Step, progress: Progress) -> None:
    secrets, now = state.secrets(), timezone.now()
    detail = plain(progress.detail)
    cause = {} if detail == progress.detail else {"cause": progress.detail}
    fields = {
        "status": progress.status,
        "result": scrub(clean({"value": progress.value, **progress.extras, **cause}), secrets),
        "detail": scrub(clean_text(detail), secrets),
        "filled": step.filled,
        "started_at": step.started_at or now,
        "finished_at": None if progress.status in OPEN_STEPS else now,
    }
    with state.lock:  # Or another thread's save could write half of this.
        state.change(step, **fields | dict(progress.fields))
        if step.went_wrong and step.action_id is None:
            note = {"step": step.name, "status": step.status, "restricted": {"detail": step.cause or step.detail}}
            state.later(lambda: record(state.run, "run.step_failed", note))
        if progress.steps:
            state.add(progress.steps)
        if progress.also:
            state.later(progress.also)


def skip(state: RunState, among: Sequence[Step], why: str) -> bool:
    """Drop those that have not started. `why` is a sentence's key. True if there were any."""
    pending = [step for step in among if step.status == StepStatus.PENDING]
    for step in pending:
        state.change(step, status=StepStatus.SKIPPED, detail=say(why), finished_at=timezone.now())
    return bool(pending)


def record(run: Run, kind: str, payload: Mapping[str, Any] | None = None, refs: Sequence[str] = ()) -> None:
    conversation = run.conversation
    about = [f"user:{conversation.owner_id}", f"agent:{conversation.agent_id}", audit.ref(conversation), *refs]
    if kind in WORDED_BY_A_PLANNER and run.basis:  # The event outlives the run's row.
        payload = {**(payload or {}), "basis": run.basis}
    audit.record(kind, actor=conversation.owner, payload=payload, run_id=run.pk, refs=about)


def causes_of_notices(run_ids: Sequence[UUID]) -> list[str]:
    """A run keeps only the plain wording of its notices, and the record their causes."""
    planned = AuditEvent.objects.filter(run_id__in=run_ids, kind="run.planned").select_related("payload")
    return list(dict.fromkeys(notice for event in planned.order_by("pk") for notice in event.payload.data["notices"]))


def forget_secrets(run: Run, secrets: Mapping[str, Any]) -> None:
    if not secrets:
        return
    run.text = scrub(run.text, secrets)
    conversation = run.conversation_id
    for rows, column in (
        (Conversation.objects.filter(pk=conversation), "title"),
        (Run.objects.filter(conversation=conversation), "text"),
        (Message.objects.filter(conversation=conversation), "text"),
    ):
        for pk, text in rows.values_list("pk", column):
            if (hidden := scrub(text, secrets)) != text:
                rows.filter(pk=pk).update(**{column: hidden[:120] if column == "title" else hidden})
    files = Attachment.objects.filter(message__conversation=conversation)
    for pk, text in files.values_list("pk", "text"):
        if (hidden := scrub(text, secrets)) != text:
            files.filter(pk=pk).update(text=hidden, content=None)

"""The effects that no rule can lower."""

from collections.abc import Iterable, Iterator
from uuid import UUID

from agentdesk.core import snapshot
from agentdesk.core.plain import SWITCHED_OFF, Explained
from agentdesk.core.rows import query
from approvals.contract import ladder
from approvals.gate.disclosure import consent
from approvals.models import Action, Agent, Effect, Stage
from approvals.policy.rules import Floor
from approvals.text import wording
from connectors.models import Risk, Tool

_ON_WRITES = {
    Stage.OFF: (Effect.DENY, "is off"),
    Stage.READ_ONLY: (Effect.DENY, "may only read"),
    Stage.DRAFT: (Effect.DRAFT, "may only draft"),
    Stage.WITH_APPROVAL: (Effect.CONFIRM, "acts only with a person's approval"),
}
UNCHECKED = "This is not checked against live state."
NO_EVIDENCE = "The policy that should govern this was not found, so a reviewer must decide."
_FLAGGED = f"""
    SELECT {snapshot.GENERATION}, (
        SELECT tool_name FROM approvals_action WHERE run_id = %s
        AND warnings ?| '{{readback, accepted, contested}}' LIMIT 1
    )
"""
_UNSURE = "unsure outcome"
_EDITED = "A reviewer edited this, so the requester must confirm it."


def doubts(action: Action) -> Iterator[tuple[str, str]]:
    """Each argument of doubtful origin, with a warning."""
    for name, origin in action.origins.items():
        if origin["doubtful"] and origin["source"] == "document":
            yield (
                name,
                f"`{name}` was found only in a document or in a record's free text. The requester did not give it.",
            )
        elif origin["doubtful"]:
            yield name, f"`{name}` was not found in the request, a live record or a document. It may be made up."


def floors_for(action: Action, agent: Agent, tool: Tool) -> list[Floor]:
    floors = consent.floors(action)
    for kind, holder in (("agent", agent), ("tool", tool)):
        if holder.stage in _ON_WRITES and (tool.writes or holder.stage == Stage.OFF):
            effect, words = _ON_WRITES[Stage(holder.stage)]
            cause = f"At its present stage, the {kind} {holder.name} {words}."
            floors.append(
                Floor(effect, Explained(cause, SWITCHED_OFF if effect == Effect.DENY else ""), f"{kind} stage")
            )
    if action.evidence and not action.evidence["sufficient"]:
        floors.append(Floor(Effect.REVIEW, NO_EVIDENCE))
    if not tool.writes:
        return floors
    if tool.risk == Risk.HIGH_STAKES:
        floors.append(Floor(Effect.CONFIRM, "A person confirms every high-stakes action."))
    unfit = ladder.unfit_by_design if action.evidence.get("given") else ladder.unfit  # A rehearsal searches nothing.
    if tool.stage == Stage.AUTONOMOUS and (why := unfit(tool)):
        floors.append(Floor(Effect.CONFIRM, f"It cannot run alone for now. {why}"))
    if not action.lookups:
        floors.append(Floor(Effect.CONFIRM, "A write that is not checked against live state needs confirmation."))
    if action.outside_agent:
        floors.append(Floor(Effect.CONFIRM, "A write from an outside agent needs the requester's confirmation."))
    if action.routing_confidence == 0 and action.undoes_id:
        floors.append(Floor(Effect.CONFIRM, "An undo that was asked for in a message needs confirmation."))
    elif action.routing_confidence == 0:
        floors.append(Floor(Effect.CONFIRM, "The request did not seem to ask for a change, so it needs confirmation."))
    if action.editor_id:
        floors.append(Floor(Effect.CONFIRM, _EDITED, needs_requester=True))
    floors += [Floor(Effect.CONFIRM, why, _UNSURE) for why in _shaky_ground(action)]
    return floors + [Floor(Effect.REVIEW, warning) for _, warning in doubts(action)]


def warnings_of(floors: Iterable[Floor]) -> dict[str, str]:
    return {"earlier": why} if (why := " ".join(floor.reason for floor in floors if floor.kind == _UNSURE)) else {}


def _shaky_ground(action: Action) -> Iterator[str]:
    """Nothing builds by itself on a write whose outcome the evidence did not bear out."""
    if action.replaces and "unverified" in action.replaces.warnings:
        yield "The action that this repeats may have been applied after all. Check the record, or it may happen twice."
    if action.undoes and {"accepted", "contested", "unverified", "unread", "readback"} & action.undoes.warnings.keys():
        yield "The record did not show the change that this undoes as predicted. Check that the undo is right."
    elif action.run_id and (name := _flagged_in(action.run_id)):
        yield f"An earlier step ({wording.label(name)}) is not verified by its record. Check it first."


def _flagged_in(run_id: UUID) -> str | None:
    [(generation, tool_name)] = query(_FLAGGED, [run_id])
    snapshot.notice(generation)
    return tool_name  # type: ignore[no-any-return]

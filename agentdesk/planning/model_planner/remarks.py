"""What the server puts beside a model's words: what the record shows, and warnings. The words themselves stay."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agentdesk.core.sentences import fixed, say
from agentdesk.planning.model_planner import answers
from agentdesk.planning.model_planner.answers import Cited
from agentdesk.planning.model_planner.fitting import as_json
from agentdesk.planning.model_planner.routes import Routed
from agentdesk.planning.plans import OFFERED, Done, Outcome, OwnRequest, Situation
from agentdesk.planning.steps import Call, Compose, Manage, Preview, Search, Step
from approvals.models import Status
from retrieval.answers import Grounding
from retrieval.search import Hit

OVERCLAIMED = fixed("record.overclaimed")
UNCHANGED = fixed("record.unchanged")
_WEAK = fixed("record.weak")
_UNCITED = fixed("record.uncited")


@dataclass(frozen=True)
class Beside:
    record: Sequence[str] = ()
    overclaims: bool = False


def beside_a_call(text: str, situation: Situation, writes: Callable[[Step], bool]) -> str:
    """The call may yet succeed, so words that run ahead of it get a line that stays true either way."""
    has_acted = any(writes(done.step) or isinstance(done.step, Manage) for done in situation.steps)
    is_early = answers.claims_own_deed(text) and not has_acted
    return say("record.written_early") if is_early else ""


def beside_a_reply(text: str, situation: Situation, route: Routed, writes: Callable[[Step], bool]) -> Beside:
    changes = [done for done in situation.steps if writes(done.step) or _is_undo(done.step)]
    managed = [done for done in situation.steps if isinstance(done.step, Manage) and done.step.act != "keep"]
    if changes or managed:
        by_key = {each.key: each for each in situation.requests}
        # An action's outcome is shown from its own row, and these have none in this turn.
        lines = [
            f"{by_key[key].summary.rstrip('.')}: {done.result if done.outcome is Outcome.DONE else done.detail}"
            for done in managed
            if (key := getattr(done.step, "request", "")) in by_key and not done.has_action
        ]
        return Beside(lines, answers.claims_an_action(text) and not _all_stand([*changes, *managed]))
    return _beside_no_change(text, situation, route)


def _is_undo(step: Step) -> bool:
    return isinstance(step, Manage) and step.act == "undo"


def _all_stand(changes: Sequence[Done]) -> bool:
    """One that was refused does not count against a reply once the model has put it right."""
    done = [each for each in changes if each.outcome is Outcome.DONE and not each.is_doubted]
    tried = [each for each in changes if each.outcome is not Outcome.SKIPPED and each not in done]
    mended = {getattr(each.step, "tool", None): each.round for each in done if isinstance(each.step, Call)}
    return bool(done) and all(
        not each.is_doubted and each.round < mended.get(getattr(each.step, "tool", None), 0) for each in tried
    )


def _beside_no_change(text: str, situation: Situation, route: Routed) -> Beside:
    steps, requests = [done.step for done in situation.steps], situation.requests
    has_read = any(isinstance(step, Call | Search | Preview) for step in steps) or (situation.turns and not requests)
    claims = answers.claims_own_deed(text) if has_read and not route.wants_change else answers.claims_an_action(text)
    claims = claims and (route.wants_change or not any(isinstance(step, Compose) for step in steps))
    waiting = [each for each in requests if each.status in (Status.AWAITING_CONFIRMATION, OFFERED)]
    if waiting and route.is_follow_up and not steps:
        return Beside([_where_to_confirm(each) for each in waiting], claims)
    if route.wants_change and not (route.is_follow_up and requests):
        return Beside([UNCHANGED] * (claims or not answers.asks_back(text, situation.message)), claims)
    if not claims:
        return Beside()
    if not requests:
        return Beside([UNCHANGED], True)
    latest = requests[-1]
    is_settled = latest.status in (Status.SUCCEEDED, Status.CANCELLED)
    return Beside([f"{latest.summary.rstrip('.')}: {latest.standing}", UNCHANGED], not is_settled)


def _where_to_confirm(request: OwnRequest) -> str:
    key = "record.waits_in_form" if request.status == OFFERED else "record.waits_on_card"
    return say(key, request=request.summary.rstrip("."))


def grounding(answer: Cited, situation: Situation) -> Grounding | None:
    if answer.passage_ids:
        return Grounding.ANSWERED
    return (
        Grounding.NONE if _only_searched(situation) and not answers.asks_back(answer.text, situation.message) else None
    )


def doubts_on_sources(answer: Cited, situation: Situation, hits: Sequence[Hit], *, was_asked: bool) -> list[str]:
    """For the answer to a question that only the documents were asked."""
    if not (was_asked and _only_searched(situation)) or grounding(answer, situation) is None:
        return []
    is_supported = any(done.found and done.found.sufficient for done in situation.steps)
    if answer.passage_ids:
        cited = [hit.text_with_context for hit in hits if hit.passage_id in answer.passage_ids]
        return [] if is_supported or any(answers.restated(answer.text, cited)) else [_WEAK]
    return [] if _draws_on_records(answer.text, situation) else [_UNCITED if is_supported else _WEAK]


def _only_searched(situation: Situation) -> bool:
    kinds = {done.step.do for done in situation.steps}
    return kinds - {"answer"} == {"search"}


def _draws_on_records(text: str, situation: Situation) -> bool:
    """ "What was its total again?" is searched for like any question, and answered from an earlier read."""
    records = [as_json(done.result) for turn in situation.turns for done in turn.steps if done.result]
    records += [f"{each.summary} {each.standing}" for each in situation.requests]
    records += [as_json(situation.subject)] if situation.subject else []
    known = {each.rstrip("0") for each in answers.figures(" ".join(records))}
    said = {each.rstrip("0") for each in answers.figures(text.replace(",", "").replace(".", ""))}
    return bool(said and said <= known) or any(answers.restated(text, records))

"""The step that replies to the user, with its citations, quotes and figures held to their sources."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from agentdesk.chat.models import Step, StepStatus
from agentdesk.core import money
from agentdesk.core.expressions import as_text
from agentdesk.core.money import Unit, currency_words, written_amounts
from agentdesk.core.money.written_amounts import Written
from agentdesk.core.sentences import say
from agentdesk.planning import steps
from agentdesk.runs import knowledge, origins, progress
from agentdesk.runs.progress import Progress
from agentdesk.runs.run_state import RunState
from approvals.models import Action
from approvals.text.basis import Basis
from connectors import amounts
from connectors.finding import tools_named
from retrieval.answers import Grounding
from retrieval.gaps import note_gap
from retrieval.search.hits import readable_hits


def answer_step(state: RunState, step: Step, spec: steps.Answer) -> Progress:
    run = state.run
    if state.playbook_of(step):
        used = [state.peers(step)[name] for name in sorted(step.spec.needs())]
        cited = [pk for each in used for pk in each.result.get("quoted", [])]
        hits = readable_hits(state.user, cited)
        checked = Checked(spec.text, [pk for pk in cited if pk in hits], [])
    else:
        # After a write that did not happen, other amounts are what the user could ask for instead.
        has_written = any(each.action and each.action.writes and not each.went_wrong for each in state.steps)
        checks_amounts = bool(state.agent.model_name) and has_written
        seen = origins.history(state) if spec.citations or checks_amounts else []
        retrieved = {pk for each in seen if each.kind in ("search", "read") for pk in each.passage_ids}
        retrieved |= Basis.of(run.basis).passages
        hits = readable_hits(state.user, [pk for pk in spec.citations if pk in retrieved])
        known = [
            run.text,
            *(as_text(each.value) for each in seen if each.kind in ("call", "preview", "compute", "ask")),
        ]
        passages = {pk: hit.text_with_context for pk, hit in hits.items()}
        checked = check(spec.text, spec.citations, passages=passages, known=known)
        if checks_amounts:
            checked.flags.extend(stray_amounts(spec.text, [*_records(state, seen), *passages.values()]))

    run.draft = ""

    def record() -> None:
        note = {"passage_ids": checked.citations, "restricted": {"text": step.value, "flags": checked.flags}}
        progress.record(run, "run.answered", note, knowledge.version_refs(hits.values()))
        if _found_nothing(state, cites=bool(checked.citations)):
            note_gap(question=run.text, user=state.user, collections=knowledge.collections_of(state))

    fields = {"passage_ids": checked.citations, "notes": checked.flags}
    return Progress(value=checked.text, detail=step.detail, fields=fields, also=record)


def _records(state: RunState, seen: Sequence[Step]) -> list[str]:
    """What the calls sent and got. Not the request, since a reviewer may have changed its amount."""
    calls = [step for step in state.steps if step.kind == "call"]
    calls += [step for step in seen if step.run_id != state.run.pk and step.is_live_read]
    tools = {tool.name: tool for tool in tools_named(step.filled.get("tool", "") for step in calls)}
    records, currency = [], ""
    for step in sorted(calls, key=lambda step: step.action is None):  # A write says what currency its reads are in.
        tool, arguments = tools.get(step.filled.get("tool")), step.filled.get("arguments")
        parameters = amounts.schema_of(tool) if tool else {}
        currency = amounts.currency_of(parameters, arguments, step.action and step.action.state) or currency
        records += [amounts.display("", arguments, parameters, currency), amounts.display("", step.value, {}, currency)]
    records += [amounts.display("", body, {}, currency) for step in seen for *_, body in step.previewed_reads]
    if not any(step.action and step.action.editor_id for step in calls):
        records += [as_text(step.value) for step in state.steps if step.kind == "compute"]
    managed = [step.written["request"] for step in state.steps if step.kind == "manage"]
    earlier = Action.objects.filter(run_id__in=state.run.conversation.runs.values("pk")) if managed else ()
    return records + [action.summary["text"] for action in earlier if action.key in managed]


def _found_nothing(state: RunState, *, cites: bool) -> bool:
    """A question that only the documents could have answered, and did not."""
    done = [step for step in state.steps if step.kind != "answer"]
    if not done or any(step.kind != "search" or step.status != StepStatus.DONE or step.repeats for step in done):
        return False
    if state.run.grounding:
        return state.run.grounding != Grounding.ANSWERED
    return not cites and not any(step.value["sufficient"] for step in done)


_MARKER = re.compile(r" ?\[(\d{1,3})\](?!\()")
# A claim is a sentence or a line, with the markers that follow it.
_CLAIM = re.compile(r"(?:[^.!?\n“\"]|“[^”\n]*”|\"[^\"\n]*\"|[“\"]|[.!?](?![\s\[]|$))+[.!?]*(?: ?\[\d{1,3}\])*")
_QUOTE = re.compile(r"“([^”\n]+)”|\"([^\"\n]+)\"")
_FIGURE = re.compile(r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?")
_LIST_NUMBER = re.compile(r"^[\s>]*\d+[.)]\s", re.MULTILINE)
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_SHORTEST_QUOTE = 3


@dataclass(frozen=True)
class Checked:
    text: str
    citations: list[int]
    flags: list[str]


def check(text: str, citations: Sequence[int], *, passages: Mapping[int, str], known: Sequence[str]) -> Checked:
    """`passages` is what was really retrieved. `known` is where else a figure may come from, such as a live read."""
    kept = list(dict.fromkeys(pk for pk in citations if pk in passages))
    flags = []
    if any(pk not in passages for pk in citations):
        flags.append(say("note.false_citation"))

    def renumber(marker: re.Match[str]) -> str:
        if not 0 < int(marker[1]) <= len(citations):
            return marker[0]
        cited = citations[int(marker[1]) - 1]
        return marker[0].replace(marker[1], str(kept.index(cited) + 1)) if cited in kept else ""

    text = _MARKER.sub(renumber, text)
    elsewhere = _in_either_unit(known)
    for claim in _CLAIM.findall(_LIST_NUMBER.sub("", text)):
        sources = [passages[kept[int(n) - 1]] for n in _MARKER.findall(claim) if 0 < int(n) <= len(kept)]
        claim = _MARKER.sub("", claim).replace("\\", "")
        if sources and _plain(claim) not in _plain(" ".join(sources)):
            flags += _unsupported(claim, " ".join(sources), elsewhere)
    return Checked(text, kept, list(dict.fromkeys(flags)))


def stray_amounts(text: str, records: Sequence[str]) -> list[str]:
    """Warnings for sums of money that none of these records has."""
    recorded = [written for record in records for written in written_amounts.find(record)]
    stray = [
        text[said.start : said.end]
        for said in written_amounts.find(text)
        if said.currencies and said.number is not None and not any(_is_same_amount(said, each) for each in recorded)
    ]
    return [say("note.false_amount", amount=amount) for amount in dict.fromkeys(stray)]


def _is_same_amount(said: Written, recorded: Written) -> bool:
    """A record's bare number may count cents or whole units. One with a currency is that amount and no other."""
    for currency in (said.currencies or frozenset()) & (recorded.currencies or said.currencies or frozenset()):
        if said.number is not None and recorded.number is not None:
            units = [recorded.is_minor] if recorded.currencies else [False, True]
            amounts = {abs(Unit(currency, is_minor).amount(recorded.number)) for is_minor in units}
            if abs(Unit(currency, said.is_minor).amount(said.number)) in amounts:
                return True
    return False


def _in_either_unit(texts: Sequence[str]) -> set[Decimal]:
    """Records often hold a currency's smallest unit, and answers whole units."""
    found = set()
    for text in texts:
        currencies = {money.DEFAULT, *(code for named in currency_words.named_in(text) for code in named)}
        scales = {0, *map(money.places, currencies)}
        found |= {figure.scaleb(-places) for figure in _figures(text) for places in scales}
    return found


def _unsupported(claim: str, source: str, elsewhere: set[Decimal]) -> list[str]:
    flags = []
    for quoted in map("".join, _QUOTE.findall(claim)):
        pieces = [_plain(piece) for piece in re.split(r"…|\.\.\.", quoted)]
        if len(quoted.split()) >= _SHORTEST_QUOTE and not all(piece in _plain(source) for piece in pieces):
            flags.append(say("note.false_quote", quote=quoted))
    words = _plain(source).split()
    spelled = {Decimal(number) for number, word in enumerate(_NUMBER_WORDS.split()) if word in words}
    supported = _figures(source) | spelled | elsewhere
    for figure in _FIGURE.findall(claim):
        if Decimal(figure.replace(",", "")) not in supported:
            flags.append(say("note.false_figure", figure=figure))
    return flags


def _figures(text: str) -> set[Decimal]:
    return {Decimal(figure.replace(",", "")) for figure in _FIGURE.findall(text)}


def _plain(text: str) -> str:
    """Only the words, so that case, punctuation and Markdown make no difference."""
    return " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])

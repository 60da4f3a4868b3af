"""One turn as Slack messages, one for each piece that the chat's page shows, under the rights of today."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from django.urls import reverse
from django.utils import timezone

from agentdesk.chat.models import Handover, Message, RunStatus, Step, StepStatus
from agentdesk.chat.showing.sources import Source, sources_of
from agentdesk.chat.showing.timeline import Line, Timeline
from agentdesk.runs import derivation
from agentdesk.runs.playbooks import unfinished
from agentdesk.runs.turns import Answer, Record, Rollback, TurnView, unmarked
from agentdesk.slack import blocks, markdown, requests
from agentdesk.slack.blocks import Block, span
from agentdesk.slack.posts import BLANK, REMOVED, Content
from approvals.display.presentation import ActionView
from approvals.models import Status
from retrieval.citations import Standing

_PASSING = ("form", "working", "ending", "answer")
"""These go from the page in the usual course of things, and so from Slack. Any other that goes is blanked."""
_PATIENCE = timedelta(seconds=3)
_SIGNS = {"done": "✓", "wrong": "✗", "pending": "○", "skipped": "–", "dropped": "–"}


class Pieces:
    def __init__(self, turn: TurnView) -> None:
        self.turn, self.run, self.path = turn, turn.run, turn.run.conversation.get_absolute_url()
        self.quiet: set[str] = set()
        """Those that the plan's lines tell enough of. They are kept current, but not posted."""
        self._handovers = list(self.run.handovers.select_related("taken_by"))
        self._drawers = {name: draw for _, name, draw in sorted(self._all(), key=lambda piece: piece[0])}
        self.names = list(self._drawers)

    @property
    def is_open(self) -> bool:
        is_with_staff = any(each.closed_at is None for each in self._handovers)
        waits = any(view.action.is_open for view in self.turn.actions)
        has_form = bool(self.turn.offers) and timezone.now() - self.run.created_at < timedelta(days=1)
        return self.run.is_unfinished or is_with_staff or waits or has_form

    @property
    def rests_on_documents(self) -> bool:
        basis = derivation.of_run(self.turn.state)
        cited = [step.passage_ids for step in self.turn.state.steps]
        cited += [view.action.passage_ids for view in self.turn.actions]
        return bool(basis.passages or basis.results or basis.states or any(cited))

    def draw(self, name: str) -> Content:
        if name not in self._drawers:
            return REMOVED if name.startswith(_PASSING) and not self.turn.withheld else BLANK
        content = self._drawers[name]()
        return replace(content, path=self.path) if content.blocks else REMOVED

    @property
    def _is_last(self) -> bool:
        return not self.run.conversation.runs.filter(created_at__gt=self.run.created_at).exists()

    def _all(self) -> Iterator[tuple[datetime, str, Callable[[], Content]]]:
        turn, start, now = self.turn, self.run.created_at, timezone.now()
        if turn.has_timeline:
            yield min((each.started_at for each in turn.planned if each.started_at), default=now), "plan", self._plan
        for record in turn.records:
            yield record.step.started_at or start, f"record:{record.step.pk}", partial(_record, record)
            if turn.has_timeline and not any(record.table in each.text for each in turn.answers):
                self.quiet.add(f"record:{record.step.pk}")
        for step in turn.state.steps:
            if step.kind == "ask" and step.filled and not turn.withheld:
                yield step.started_at or start, f"question:{step.pk}", partial(self._question, step)
        for view in turn.actions:
            yield from self._of_action(view)
        for step in turn.reports:
            yield step.started_at or start, f"report:{step.pk}", partial(self._report, step)
        for answer in turn.answers_beside_cards:
            yield answer.step.started_at or start, f"answer:{answer.step.pk}", partial(self._answer, answer)
        for each in self._handovers:
            yield each.created_at, f"handover:{each.pk}", partial(self._handover, each)
        for message in self.run.messages.filter(from_staff=True).select_related("author"):
            yield message.created_at, f"staff:{message.pk}", partial(_from_staff, message)
        yield from ((now, f"form:{step.pk}", partial(self._offer, step)) for step in turn.offers)
        yield from ((now, f"rollback:{each.step.pk}", partial(_rollback, each)) for each in turn.rollbacks)
        yield (now, "working", self._working) if self.run.is_unfinished else (now, "ending", self._ending)

    def _of_action(self, view: ActionView) -> Iterator[tuple[datetime, str, Callable[[], Content]]]:
        action = view.action
        yield action.created_at, f"action:{action.pk}", partial(requests.card, view, self.run)
        runs_by_itself = action.status in (Status.APPROVED, Status.EXECUTING, Status.SUCCEEDED) and not view.doubts
        if self.turn.has_timeline and runs_by_itself:
            self.quiet.add(f"action:{action.pk}")
        for comment in action.comments.select_related("author") if action.requirements else ():
            yield comment.created_at, f"comment:{comment.pk}", partial(requests.remark, view, comment)
        # Slack tells nobody of an update, and after a review the person is seldom still looking.
        if action.requirements and action.finished_at and action.decisions.filter(is_confirmation=False).exists():
            yield action.finished_at, f"outcome:{action.pk}", partial(requests.outcome, view)

    def _answer(self, answer: Answer) -> Content:
        sources = [part for source in sources_of(self.turn, answer) for part in _source(source)]
        said = markdown.rendered(answer.text)
        on_record = blocks.facts(("On record", line) for line in answer.record)
        return Content(self._from_agent, [*on_record, *said, *blocks.paragraphs(sources[1:])])

    def _question(self, step: Step) -> Content:
        choices = step.filled.get("choices") or [] if step.status == StepStatus.WAITING else []
        buttons = self._replies(str(step.pk), choices)
        return Content(self._from_agent, [*markdown.rendered(unmarked(step.filled["question"])), *buttons])

    def _report(self, step: Step) -> Content:
        download = blocks.link_button("Download", reverse("chat:report", args=[self.run.pk, step.pk]))
        name = step.filled["filename"]
        return Content(name, [blocks.heading(name), blocks.actions(download), *markdown.rendered(step.value)])

    def _offer(self, step: Step) -> Content:
        named = f"{self.run.pk} {step.pk}"
        row = [
            blocks.button("Open the form", "form", named, style="primary"),
            blocks.button("Dismiss", "dismiss", named),
        ]
        shown = [blocks.heading(step.title), blocks.context("Nothing happens until you submit it.")]
        if any(not run.is_cleared for each in unfinished.in_the_way(self.turn) for run in each.runs):
            shown.append(
                blocks.rich(
                    span("⚠ An earlier run was not finished. "), blocks.page_link("See what it left", self.path)
                )
            )
        return Content(step.title, [*shown, blocks.actions(*row)])

    def _plan(self) -> Content:
        plan = Timeline(self.turn)
        standing = blocks.context(" · ".join(filter(None, [plan.mark.words, plan.count, plan.standing])))
        lines = blocks.paragraphs([part for line in plan.lines for part in _line(line)][1:])
        stop = [self._stop] if self.run.is_unfinished else []
        return Content(plan.title, [blocks.heading(plan.title), standing, *lines, *stop])

    def _handover(self, handover: Handover) -> Content:
        staff = " and ".join(handover.groups)
        if handover.closed_at:
            said = f"This conversation was with {staff}, and is back with the agent."
            return Content(said, [blocks.context(said)])
        taken = f"{handover.taken_by.display_name} has joined." if handover.taken_by else "A person will reply here."
        back = blocks.actions(blocks.button("Back to the agent", "take-back", str(self.run.pk)))
        return Content(f"Handed to {staff}.", [blocks.section(f"Handed to {staff}. {taken}"), back])

    def _working(self) -> Content:
        """Only while a slow run has nothing else to show."""
        is_slow = self.run.status == RunStatus.RUNNING and timezone.now() - self.run.created_at > _PATIENCE
        return (
            Content("Working…", [blocks.context("Working…"), self._stop])
            if is_slow and len(self.names) == 1
            else REMOVED
        )

    def _ending(self) -> Content:
        turn = self.turn
        said = [*turn.warnings, *turn.problems, *(f"{step.title}: {step.detail}" for step in turn.closed_forms)]
        choices = [each["label"] for each in turn.choices] if turn.choices and self._is_last else []
        shown = [*blocks.sections("\n".join(said)), *self._replies("-", choices)]
        return Content(said[0] if said else self._from_agent, shown)

    def _replies(self, step_id: str, labels: list[str]) -> list[Block]:
        buttons = [
            blocks.button(each, "reply", f"{self.run.pk} {step_id} {place}") for place, each in enumerate(labels)
        ]
        return [blocks.actions(*buttons[start : start + 25]) for start in range(0, len(buttons), 25)]

    @property
    def _stop(self) -> Block:
        return blocks.actions(blocks.button("Stop", "stop", str(self.run.pk)))

    @property
    def _from_agent(self) -> str:
        return f"{self.run.conversation.agent_title} has replied."


def _record(record: Record) -> Content:
    shown = [*markdown.rendered(record.opening), blocks.heading(record.title), *markdown.rendered(record.table)]
    return Content(record.title, shown)


def _from_staff(message: Message) -> Content:
    who = f"{message.author.display_name}, staff" if message.author else "Staff"
    return Content(f"{who}, has replied.", [blocks.context(who), *blocks.sections(message.text)])


def _rollback(rollback: Rollback) -> Content:
    title = "This stopped before it was finished."
    lines = [*(("Undone", each) for each in rollback.undone), *(("Not undone", each) for each in rollback.not_undone)]
    why = blocks.sections(f"{rollback.reason} {rollback.advice}".strip())
    return Content(title, [blocks.heading(title), *why, *blocks.facts(lines)])


def _source(source: Source) -> list[Block]:
    notes = []
    if source.citation:
        shown = source.citation.shown
        notes = [
            shown.heading != shown.title and shown.heading,
            shown.page and f"page {shown.page}",
            source.citation.standing == Standing.GONE and "has changed since",
            shown.ocr and "read from a scan, so check figures against the original",
            shown.partly_read and "read in part",
        ]
    link = blocks.page_link(f"[{source.number}] {source.title}", source.url)
    return [span("\n"), link, *(span(f" · {note}") for note in notes if note)]


def _line(line: Line) -> list[Block]:
    notes = [line.detail[:400], "Not checked against live state." if line.is_unchecked else "", *line.cautions]
    title = span(f"{_SIGNS.get(line.mark.key, '●')} {line.title}")
    more = (span(f"\n      {note}") for note in notes if note)
    return [span("\n"), title, span(f" · {line.mark.words}", italic=True), *more]

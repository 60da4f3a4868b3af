"""A playbook's trial run: the runner's own steps, on a run that is only in memory. Only reads are sent.

A result that cannot be known yet, or that the admin may not read, is left out of the run altogether. No later step
can then use it, so nothing that is shown can be derived from it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.text import get_text_list

from agentdesk.chat.models import Conversation, Playbook, Run, Step, StepStatus
from agentdesk.core import audit, expressions, snapshot
from agentdesk.core.errors import Forbidden
from agentdesk.core.expressions import Scope
from agentdesk.core.models import User
from agentdesk.planning import steps
from agentdesk.runs import calls, currencies, groups, knowledge, performing, progress
from agentdesk.runs.playbooks import starting
from agentdesk.runs.progress import Progress
from agentdesk.runs.run_state import RunState
from approvals.display.presentation import ActionView, Viewer
from approvals.gate.foresight import Foresight
from approvals.models import Channel, Status
from approvals.policy import rights
from approvals.text.origins import Origin, Source
from connectors import arguments
from connectors.models import Tool
from retrieval.rights import readable_documents


@dataclass
class Remarks:
    """What the trial found out about a step, beside what the step itself holds."""

    view: ActionView | None = None
    """The gate's answer to a call, as the admin may see it."""
    unknown: str = ""
    """Why its result is left out."""
    is_withheld: bool = False
    notes: list[str] = field(default_factory=list)


class Trial(RunState):
    has_attachments, is_first = False, True

    def __init__(self, playbook: Playbook, *, user: User, actor: User) -> None:
        """The playbook need not be saved. It runs as `user`, for the eyes of `actor`."""
        conversation = Conversation(owner=user, agent=playbook.agent, agent_name=playbook.agent.name)
        super().__init__(Run(conversation=conversation, channel=Channel.PLAYBOOK, round=1, plans_again=False), [])
        self.playbook, self.actor, self.messages = playbook, actor, []
        self.remarks: dict[int, Remarks] = {}
        self._foresight = Foresight(Viewer(actor))
        self._answers: Mapping[str, str] = {}

    def add(self, steps: Sequence[Step]) -> None:
        for step in steps:
            step.pk = len(self.steps) + 1
            self.steps, self.remarks[step.pk] = [*self.steps, step], Remarks()
        self.arrange()

    def change(self, step: Step, **fields: Any) -> None:
        """Like `add` and `later`, it leaves nothing to be saved."""
        for name, value in fields.items():
            setattr(step, name, value)

    def later(self, write: Callable[[], object]) -> None:
        pass

    def playbook_named(self, name: str) -> Playbook:
        return self.playbook

    def currency_of(self, inputs: Mapping[str, Any]) -> str:
        """That in which the playbook's form would take amounts, where only the records say what it is."""
        found = currencies.if_readable(self, self.playbook.name, inputs) or set()
        return found.pop() if len(found) == 1 else ""

    @snapshot.pinned()
    def walk(self, inputs: Mapping[str, Any], answers: Mapping[str, str]) -> None:
        """`answers` are by the id of the step that asks. Raises InvalidInput, and Forbidden if they cannot start it."""
        self._answers = answers
        self._require_rights()
        starting.checked_inputs(self.playbook, inputs)
        spec = steps.Start(id="playbook", playbook=self.playbook.name, inputs=dict(inputs), verbatim=True)
        secret = arguments.secret_names(Tool(parameters=self.playbook.inputs))
        secrets = {name: value for name, value in inputs.items() if name in secret}
        started = progress.new_step(self.run, spec, origins=dict.fromkeys(inputs, Origin(Source.USER)), secrets=secrets)
        started.filled = started.written
        self.add([started])
        progress.save(self, started, groups.unfold(self, started, spec, self.playbook))
        while started.is_open:
            self.refresh()
            if not groups.settle(self):
                self._take(min(self.ready(), key=lambda step: (self.written_tool(step) is not None, step.pk)))
        self._record(started)

    def written_tool(self, step: Step) -> Tool | None:
        tool = calls.tool_named(step.written["tool"]) if step.kind == "call" else None
        return tool if tool and tool.writes else None

    def is_unknown(self, step: Step) -> bool:
        return any(self.remarks[each.pk].unknown for each in (step, *self.children(step)))

    def _require_rights(self) -> None:
        cannot = f"{self.user.display_name} could not start this playbook."
        for name in (step["tool"] for step in self.playbook.steps if "tool" in step):
            if why := rights.missing_right(self.user, self.agent, calls.tool_named(name)):
                raise Forbidden(f"{cannot} {why}")
        if not rights.may_use_agent(self.user, self.agent.pk):
            raise Forbidden(f"{cannot} They may not use the agent {self.agent.shown_name}.")

    def _take(self, step: Step) -> None:
        step.started_at = self.now
        lacking = self._lacking(step, step.spec.sources())
        if lacking and not self._is_skipped(step):
            outcome = self._unknown(step, f"It uses the result of {_quoted(lacking)}, which the trial does not have.")
            if tool := self.written_tool(step):
                self._foresight.pass_over(tool, name=step.title)
        else:
            outcome = performing.outcome_of(self, step, self._act)
        if outcome.status == StepStatus.PENDING:  # A real run would wait, and try again.
            outcome = Progress(StepStatus.FAILED, detail="A system that it needs is not answering. Try again later.")
        progress.save(self, step, outcome)

    def _lacking(self, step: Step, sources: Iterable[str]) -> list[str]:
        used = {name for source in sources for name in expressions.fields(source, "steps")}
        return [peer.title for name, peer in self.peers(step).items() if name in used and self.is_unknown(peer)]

    def _is_skipped(self, step: Step) -> bool:
        when = step.spec.when
        if not when or self._lacking(step, [when]):
            return False
        try:
            return "item" not in expressions.variables(when) and not self.scope(step).holds(when)
        except expressions.ExpressionError:
            return False

    def _act(self, state: RunState, step: Step, spec: steps.Step, scope: Scope) -> Progress:
        match spec:
            case steps.Call():
                return self._call(step, spec)
            case steps.Search() | steps.Read() if self._searches_more_than_the_admin(spec):
                why = f"{self.user.display_name} may read documents here that you may not, so the trial left it out."
                return self._unknown(step, why, is_withheld=True)
            case steps.Compose() | steps.Extract() if self.agent.model_name and (
                spec.instructions or spec.do == "extract"
            ):
                return self._unknown(step, "A model would do this, and a trial asks no model.")
            case steps.Ask():
                answer = self._answers.get(step.name)
                return Progress(value=answer) if answer else self._unknown(step, "It would wait for their answer.")
        return performing.by_kind(state, step, spec, scope)

    def _searches_more_than_the_admin(self, spec: steps.Search | steps.Read) -> bool:
        """Whatever is asked, since even that something matched would tell of a document."""
        named = spec.collections if isinstance(spec, steps.Search) else []
        collections = [each for each in knowledge.collections_of(self) if not named or each.name in named]
        theirs = readable_documents(self.user).filter(collection__in=collections)
        return theirs.exclude(pk__in=readable_documents(self.actor).values("pk")).exists()

    def _call(self, step: Step, spec: steps.Call) -> Progress:
        tool, remarks = calls.tool_named(spec.tool), self.remarks[step.pk]
        tried = self._foresight.attempt(calls.proposal_for(self, step, tool, spec.arguments), name=step.title)
        view, status = tried.view, tried.view.action.status
        remarks.view = view
        if tried.predicted_by:
            remarks.notes.append(f"This goes by the changes that {_quoted(tried.predicted_by)} would make.")
        unsettled = tried.unsettled_by and f"What {_quoted(tried.unsettled_by)} changes cannot be known until it runs."
        if tool.writes and view.action.is_open:
            remarks.notes += [f"{unsettled} The gate may then answer otherwise."] if unsettled else []
            return self._unknown(step, "Its reply cannot be known until it runs.")
        if unsettled:
            return self._unknown(step, f"It depends on an earlier change. {unsettled}")
        if not view.action.is_open and status != Status.SUCCEEDED:
            return Progress(StepStatus(status), detail=" ".join(view.reasons))
        if status not in (Status.SUCCEEDED, Status.APPROVED):
            return self._unknown(step, "It needs a person's consent, so the trial did not read it.")
        if status == Status.APPROVED or not view.sees_result:
            why = f"You could not make this read yourself. To see it, you need the use of “{tool.shown_name}”."
            return self._unknown(step, why, is_withheld=True)
        return Progress(value=view.action.result)

    def _unknown(self, step: Step, why: str, *, is_withheld: bool = False) -> Progress:
        self.remarks[step.pk].unknown, self.remarks[step.pk].is_withheld = why, is_withheld
        return Progress(StepStatus.SKIPPED)  # So it gives no result, and holds nothing up.

    def _record(self, started: Step) -> None:
        """It used another person's credentials, so it is on record although nothing changed."""
        views = [each.view for each in self.remarks.values() if each.view]
        note = {
            "playbook": self.playbook.name,
            "user": self.user.username,
            **({"attributes": self.user.attributes} if self.user.is_customer else {}),
            "agent": self.agent.name,
            "inputs": started.filled["inputs"],
            "steps": self.playbook.steps,
            "calls": [{"tool": view.action.tool_name, "status": view.action.status} for view in views],
        }
        about = [self.user, *(view.action.tool for view in views), self.playbook if self.playbook.pk else None]
        audit.record("playbook.tried", actor=self.actor, payload=note, refs=[audit.ref(row) for row in about if row])


def _quoted(titles: Iterable[str]) -> str:
    return str(get_text_list([f"“{title}”" for title in titles], "and"))

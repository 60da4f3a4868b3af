"""A filled-in form: what it shows as the user changes it, and what submitting it does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.db import transaction
from django.http import QueryDict
from django.utils.crypto import salted_hmac

from agentdesk.chat.embedded import limits
from agentdesk.chat.models import Step
from agentdesk.chat.showing import playbook_steps
from agentdesk.core import live, money, outside
from agentdesk.core.errors import Busy, Forbidden, InvalidInput, NotFound
from agentdesk.core.expressions.currency_calls import SENT
from agentdesk.core.models import User
from agentdesk.core.plain import plain
from agentdesk.core.sentences import say
from agentdesk.core.values import canonical, clean
from agentdesk.runs import calls, currencies, derivation, progress
from agentdesk.runs.origins import gather
from agentdesk.runs.playbooks import inputs, starting
from agentdesk.runs.requests import TYPED, submitting
from agentdesk.runs.run_state import RunState
from approvals import gate
from approvals.actions import decisions
from approvals.contract.reading import Unreadable
from approvals.contract.spec import contract_of, open_parameters
from approvals.display.presentation import ActionView, Viewer
from approvals.forms import currency, pickers
from approvals.forms.arguments import ArgumentsForm
from approvals.forms.pickers import Picker
from approvals.gate import provenance
from approvals.gate.proposals import Proposal
from approvals.gate.provenance import Seen
from approvals.models import Action, Agent, Status, Verdict
from approvals.text import wording
from approvals.text.masking import MASK
from approvals.text.origins import Origin, Source
from connectors import schemas

_LISTED = Origin(Source.RECORD, "the form's list of choices")


@dataclass(frozen=True)
class Preview:
    view: ActionView | None = None
    shown: str = ""
    """A sign of all that was shown: the form's `terms`, and after an underscore any action that was foreseen."""
    hint: str = ""

    @property
    def is_refused(self) -> bool:
        return self.view is not None and self.view.action.status == Status.DENIED


class Offer:
    """The form of one step, as filled by the planner or as the user has it now."""

    def __init__(self, step: Step, data: QueryDict | None = None) -> None:
        self.step, self.state = step, RunState(step.run)
        if not derivation.Rights(Viewer(self.state.user), step.run.conversation).allow_run(self.state):
            raise Forbidden(say("form.withheld"))
        if data is None:  # Drawing it reads live records. What a customer posts has been counted at the door.
            limits.count_request(self.state.user)
        self.pickers: dict[str, Picker] = {}
        self._draft: Proposal | None = None
        self.steps: list[playbook_steps.Foreseen] = []
        if step.kind == "form":
            tool = calls.tool_named(step.filled["tool"])
            self._draft = calls.proposal_for(self.state, step, tool, {})
            self.name, self.schema, filled = tool.name, open_parameters(tool), step.filled["arguments"]
            self.title = tool.shown_name
            self._sources = {name: (tool.name, name) for name in contract_of(tool).options}
        else:
            self.playbook = starting.find(
                user=self.state.user, name=step.filled["playbook"], agent_id=self.state.agent.pk
            )
            self.name, self.schema, filled = self.playbook.name, self.playbook.inputs, step.filled["inputs"]
            self.title = self.playbook.shown_name
            self._sources = inputs.picker_sources(self.playbook)
            self.steps = playbook_steps.steps_of(self.playbook, self.state.user)
        listed = self.schema.get("properties", {})
        self.filled = {name: value for name, value in filled.items() if value != MASK and name in listed}
        self._currency = self._unread = ""
        self._currencies: set[str] | None = None
        self.arguments = dict(self.filled) if data is None else self._form(data, None).arguments()
        self._learn_currency(data)
        entered = dict(self.arguments)
        self._load_pickers()
        self._lost_a_pick = self.arguments != entered
        self.form = self._form(data and self._without_dropped(data), self.pickers)

    def for_programs(self) -> dict[str, Any]:
        """A page reads its amounts again once it knows the record. A program cannot, so it gets no guessed unit."""
        if self._currencies is not None:
            return self.arguments
        units = {name: money.unit_of(name, wording.field_schema(self.schema, name)) for name in self.arguments}
        return self._without([name for name, unit in units.items() if unit and unit.is_minor])

    @transaction.atomic
    def keep_edits(self) -> None:
        """So that a correction in a later message starts from the form as it now stands. Secrets are not kept."""
        listed = self.schema.get("properties", {})
        edited = {
            name: self.arguments.get(name)
            for name, schema in listed.items()
            if self.arguments.get(name) != self.filled.get(name) and not schemas.holds_secret(schema, self.schema)
        }
        if Step.objects.select_for_update().get(pk=self.step.pk).is_open_offer:
            Step.objects.filter(pk=self.step.pk).update(result={**self.step.result, "edited": clean(edited)})

    @property
    def terms(self) -> str:
        """A sign of what gives the values their meaning: a playbook's steps, and the currency in an amount's label."""
        seen = [str(self.form[name].label) for name in self.form.amounts]
        if self._draft is None:
            return _hash([seen, self.playbook.inputs, self.playbook.steps])
        return _hash(seen) if seen else ""

    def preview(self) -> Preview:
        bare = Preview(shown=self.terms)
        if self.form.errors:
            return replace(bare, hint=" ".join(str(error) for field in self.form for error in field.errors))
        if missing := self.form.missing(self.arguments):
            labels = [wording.label(name, wording.field_schema(self.schema, name)) for name in missing]
            return replace(bare, hint=say("form.still_to_fill", fields=", ".join(labels)))
        if self._draft is None or not self._draft.tool.writes:
            return bare
        try:
            action = gate.preview(self._proposal(self._draft))
        except (InvalidInput, Busy) as error:
            return replace(bare, hint=plain(error))
        return Preview(Viewer(self.state.user).view(action), self._sign(action))

    def submit(self, *, shown: str, may_confirm: Callable[[Action], bool], via: str = "") -> bool:
        """False leaves the form open, with its errors. Submitting twice makes one action."""
        if not self.form.is_valid():
            return False
        if self._unread:  # Its amounts may have been read in the wrong currency.
            self.form.add_error(None, self._unread)
            return False
        if self._lost_a_pick:
            self.form.add_error(None, say("form.pick_is_gone"))
            return False
        if shown.partition("_")[0] != self.terms:
            self.form.add_error(None, say("form.changed"))
            return False
        with submitting(self.step) as is_open:
            return not is_open or self._submit(shown, may_confirm, via)

    def _submit(self, shown: str, may_confirm: Callable[[Action], bool], via: str) -> bool:
        try:
            if (action := self.send()) is None:
                return True
        except InvalidInput as refusal:
            self.form.blame(refusal)
            return False
        except Busy as busy:
            self.form.add_error(None, plain(busy))
            return False
        self._join_run(action)
        # The submit is the confirmation only if the action is, in every part, what the preview showed.
        if action.status == Status.AWAITING_CONFIRMATION and shown == self._sign(action) and may_confirm(action):
            decisions.decide(
                action_id=action.pk, user=self.state.user, verdict=Verdict.APPROVE, digest=action.digest, via=via
            )
        return action.status != Status.DENIED

    def _sign(self, action: Action) -> str:
        # The digest names the action's id, which a preview does not have yet; nor does the request that carries it.
        bound = {name: part for name, part in action.binding.items() if name != "request"}
        seen = [action.arguments, bound, action.changes, action.summary, action.passage_ids, action.warnings]
        return f"{self.terms}_{_hash(seen)}"

    def submit_as(self, arguments: Mapping[str, Any]) -> Action | None:
        """For a program, which gives exact values and confirms apart. None if the form has been closed."""
        self.arguments = dict(arguments)
        with submitting(self.step) as is_open:
            if action := self.send() if is_open else None:
                self._join_run(action)
        return action

    @transaction.atomic
    def _join_run(self, action: Action) -> None:
        """One that was denied leaves the form open, to be put right."""
        rows = Step.objects.filter(pk=self.step.pk, tries=self.step.tries)
        rows.update(**({"tries": self.step.tries + 1} if action.status == Status.DENIED else {"action": action}))
        progress.forget_secrets(self.state.run, action.secrets())
        live.announce("chat", user_id=self.state.user.pk)

    def send(self) -> Action | None:
        """Propose the action unconfirmed, or start the playbook. Raises InvalidInput."""
        if self._draft is None:
            with outside.handling(marked=self.state.run.outside_agent):
                self._start_playbook()
            return None
        return gate.propose(self._proposal(self._draft))

    @transaction.atomic
    def _start_playbook(self) -> None:
        run = starting.start(
            playbook=self.playbook,
            user=self.state.user,
            inputs=self.arguments,
            origins=self._origins(gather(self.state)),
            conversation=self.state.run.conversation,
            key=f"offer:{self.step.pk}",
            basis=derivation.of_run(self.state),
        )
        Step.objects.filter(pk=self.step.pk).update(result={"started": str(run.pk)})

    def _form(self, data: QueryDict | None, pickers: Mapping[str, Picker] | None) -> ArgumentsForm:
        values = self.filled if pickers is None else self.arguments
        return ArgumentsForm(
            data, schema=self.schema, prefix=f"f{self.step.pk}", values=values, pickers=pickers, currency=self._currency
        )

    def _learn_currency(self, data: QueryDict | None) -> None:
        """Amounts are taken for dollars until the record that the form names says otherwise."""
        target = self._draft.tool if self._draft else self.name
        try:
            self._currencies = currencies.of_form(self.state, target, self.arguments)
        except (Unreadable, Busy):
            self._unread = say("form.record_unread")
        if not self._currencies:
            return
        if len(self._currencies) == 1:
            [self._currency] = self._currencies
        if data is not None:
            self.arguments = self._form(data, None).arguments()
        elif not self._currency:
            self.arguments = self._without(currency.amount_names(self.schema))
        elif self.step.spec.verbatim:
            self.arguments = self._without(self._not_as_said())

    def _not_as_said(self) -> list[str]:
        """The planner's amounts that are not the user's in this currency: it may have read them for another record."""
        names = [name for name in currency.amount_names(self.schema) if name in self.arguments]
        origins = self._traced(gather(self.state))
        return [name for name in names if origins[name].source != Source.USER and name not in self._sources]

    def _without(self, names: list[str]) -> dict[str, Any]:
        return {name: value for name, value in self.arguments.items() if name not in names}

    def _load_pickers(self) -> None:
        """When one choice changes, what was picked from the lists that depend on it goes, and so on down."""
        while True:
            before = dict(self.arguments)
            self.pickers = self._pickers_for(before)
            for name, picker in self.pickers.items():
                others_changed = any(before.get(each) != self.filled.get(each) for each in self.pickers if each != name)
                if (
                    before.get(name) is not None
                    and others_changed
                    and not picker.error
                    and not _is_listed(before[name], picker)
                ):
                    listed = [option.value for option in picker.options]
                    kept = [each for each in before[name] if each in listed] if picker.multiple else None
                    self.arguments.pop(name)
                    self.arguments |= {name: kept} if kept else {}
            if self.arguments == before:
                return

    def _pickers_for(self, values: Mapping[str, Any]) -> dict[str, Picker]:
        if draft := self._draft:
            return pickers.pickers_for(self._sources, values, lambda tool: draft)
        return inputs.pickers_of(
            self.playbook, values, lambda tool: calls.proposal_for(self.state, self.step, tool, {})
        )

    def _without_dropped(self, data: QueryDict) -> QueryDict:
        kept = data.copy()
        drawn = self._form(None, self.pickers)
        for name in self.pickers:
            value = drawn.fields[name].prepare_value(self.arguments.get(name))
            kept.setlist(drawn.add_prefix(name), value if name in drawn.picked else [str(value or "")])
        return kept

    def _proposal(self, draft: Proposal) -> Proposal:
        return replace(draft, arguments=self.arguments, origins=self._origins(draft.seen or Seen()))

    def _traced(self, seen: Seen) -> dict[str, Origin]:
        traced = provenance.trace(self.arguments, schema={**self.schema, SENT: [self._currency]}, seen=seen)
        return traced | {name: Origin(**origin) for name, origin in self.step.origins.items() if name in traced}

    def _origins(self, seen: Seen) -> dict[str, Origin]:
        """Fields left as filled keep their origin."""
        origins = self._traced(seen)
        known = {}
        for name, value in self.arguments.items():
            if value != self.filled.get(name):
                known[name] = TYPED
            elif origins[name].source != Source.USER and _is_listed(value, self.pickers.get(name, Picker())):
                known[name] = _LISTED
            elif self._draft is None or name in self.step.origins:
                known[name] = origins[name]
        return known


def find(*, user: User, run_id: UUID, step_id: int) -> Step:
    rows = Step.objects.filter(pk=step_id, run=run_id, run__conversation__owner=user)
    step = rows.select_related("run__conversation__owner", "run__conversation__agent").first()
    if step is None or not step.is_offer or not step.filled:
        raise NotFound(say("form.not_found"))
    return step


def open_form(*, user: User, agent: Agent, tool: str, arguments: Mapping[str, Any]) -> Step | None:
    """Of their open forms for this tool, the latest of those that are filled most like these arguments."""
    theirs = Step.objects.filter(run__conversation__owner=user, run__conversation__agent=agent, kind="form")
    rows = theirs.filter(action=None).select_related("run__conversation__owner", "run__conversation__agent")
    forms = [step for step in rows.order_by("-pk") if step.is_open_offer and step.filled.get("tool") == tool]

    def likeness(form: Step) -> int:
        return sum(arguments.get(name) == value for name, value in form.filled["arguments"].items())

    return max(forms, key=likeness, default=None)


def _is_listed(value: Any, picker: Picker) -> bool:
    listed = [option.value for option in picker.options]
    return all(each in listed for each in (value if picker.multiple and isinstance(value, list) else [value]))


def _hash(seen: object) -> str:
    return salted_hmac("chat.offers", canonical(seen), algorithm="sha256").hexdigest()

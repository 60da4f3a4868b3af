"""The review page that a request would give, from the real gate, before the tool is turned on. Nothing is sent."""

import copy
import json
from collections.abc import Iterator, Mapping
from typing import Any

from django import forms
from django.http import QueryDict

from agentdesk.admin.views.trial import Verdict, try_the_gate, verdict_on
from agentdesk.core import access, money
from agentdesk.core.errors import Busy, InvalidInput
from agentdesk.core.expressions import syntax
from agentdesk.core.models import User
from approvals.console.details import ActionDetails
from approvals.contract import paths
from approvals.contract.spec import contract_of, open_parameters
from approvals.display.cards import label_of
from approvals.display.presentation import Viewer
from approvals.forms.arguments import ArgumentsForm
from approvals.gate.proposals import Proposal
from approvals.gate.rehearsal import rehearse
from approvals.models import Action, Channel
from approvals.policy import limits, rights
from approvals.policy.rules import rules_for
from connectors import amounts, replies, schemas
from connectors.models import Tool

_MOST_PEOPLE = 100


class _OwnExample(Viewer):
    """The admin typed all of this state, so none of it is withheld from them."""

    def readable_state(self, action: Action) -> set[str]:
        return {lookup["name"] for lookup in action.lookups}


class Details(ActionDetails):
    """Of an action that does not exist, so there is nothing to report or to follow."""

    may_ask = False
    links: list[Any] = []


class Trial:
    def __init__(self, data: QueryDict | None, *, tool: Tool, admin: User, on: str) -> None:
        self.tool, self.admin, self.reads = copy.copy(tool), admin, contract_of(tool).state
        self.tool.enabled = True
        self.may_read = all(rights.usable_tool(admin.pk, read.tool) for read in self.reads.values())
        self.is_live = not self.reads or (on == "live" if on else self.may_read)
        people = access.holders("use_tool", tool).order_by("username")
        self.askers = {
            f"{user.pk} {agent.pk}": (user, agent)
            for agent in tool.agents.filter(enabled=True)
            for user in people.filter(pk__in=access.holders("use_agent", agent))[:_MOST_PEOPLE]
        }
        self.who = forms.Form(data)
        named = {key: f"{user.display_name}, through {agent.shown_name}" for key, (user, agent) in self.askers.items()}
        self.who.fields["asker"] = forms.ChoiceField(choices=named, label="Asked by")
        self.data, self.schema = data, amounts.schema_of(tool, open_parameters(tool))
        self.request = ArgumentsForm(data, schema=self.schema, prefix="argument")
        self.shapes = {} if self.is_live else dict(self._used())
        typed = {path: shape for path, shape in self.shapes.items() if shape["type"] not in ("array", "object")}
        stated = [data.get(f"example-{path}", "") for path in typed if data and money.speaks_of_currency(path)]
        currency = next(filter(None, stated), amounts.currency_of(self.schema)).strip().upper()
        self.example = ArgumentsForm(data, schema={"properties": typed}, prefix="example", currency=currency)
        for field in self.example.fields.values():
            field.label = str(field.label).removesuffix(" (optional)")

    def _used(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """The fields of its records that the contract, a rule or a limit looks at."""
        policy = [rule.spec for rule in rules_for(self.tool.name)] + [
            each[2] for each in limits.limits_for(self.tool.name)
        ]
        text = json.dumps([self.tool.contract, *(spec.stored() for spec in policy)]).replace('"', " ")
        for name, read in self.reads.items():
            shape = replies.shape_named(read.tool)
            named = [".".join(keys) for keys, _ in syntax.paths(text, f"state.{name}")]
            changed = [
                path.partition(".")[2] for path in self.tool.contract.get("changes", {}) if path.startswith(f"{name}.")
            ]
            currencies = filter(money.speaks_of_currency, shape.get("properties", {}))
            for path in filter(None, [*named, *changed, *currencies]):
                flat = schemas.flat(replies.at(shape, path), {})
                yield f"{name}.{path}", {**flat, "title": f"{label_of(name)} › {label_of(path)}"}

    def verdict(self) -> Verdict | None:
        """Where the record says what currency the amounts are in, they are read once more in that."""
        first = self._verdict()
        if first and self.request.amounts and first.view.currency not in ("", amounts.currency_of(self.schema)):
            self.request = ArgumentsForm(self.data, schema=self.schema, prefix="argument", currency=first.view.currency)
            return self._verdict()
        return first

    def _verdict(self) -> Verdict | None:
        if not all(form.is_valid() for form in (self.who, self.request, self.example)):
            return None
        user, agent = self.askers[self.who.cleaned_data["asker"]]
        arguments = self.request.arguments()
        try:
            if self.is_live:
                return try_the_gate(user=user, agent=agent, tool=self.tool, arguments=arguments, actor=self.admin)
            proposal = Proposal(requester=user, agent=agent, tool=self.tool, arguments=arguments, channel=Channel.CHAT)
            action = rehearse(proposal, state=self._state(self.example.arguments()), screened=self.reads)
            return verdict_on(action, _OwnExample(self.admin))
        except InvalidInput as refusal:
            self.request.blame(refusal)
        except Busy as busy:
            self.request.add_error(None, str(busy))
        return None

    def _state(self, typed: Mapping[str, Any]) -> dict[str, Any]:
        state: dict[str, Any] = {name: {} for name in self.reads}
        for path, shape in sorted(self.shapes.items()):
            if (value := typed.get(path, {"array": [], "object": {}}.get(shape["type"]))) is not None:
                state = paths.put(state, path, value)
        return {name: [record] if self.reads[name].each else record for name, record in state.items()}

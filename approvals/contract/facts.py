"""The variables that one call's expressions see, and what its contract makes of them."""

import re
from collections.abc import Iterable, Mapping
from copy import copy
from datetime import datetime
from functools import lru_cache
from typing import Any

from agentdesk.core import access, expressions
from agentdesk.core.expressions import ExpressionError, Scope, currency_calls, history_calls
from agentdesk.core.models import User
from approvals.contract import paths
from approvals.contract.spec import Check, Contract, StateRead, contract_of
from approvals.models import Action
from approvals.text import wording
from approvals.text.sentences import Denial, Sentence, blanked
from connectors import amounts
from connectors.models import Tool

VARIABLES: dict[str, tuple[str, ...] | None] = {
    "user": ("username", "email", "groups", "attributes"),
    "agent": None,
    "channel": None,
    "subject": None,
    "now": None,
    "action": ("key",),
    "tool": ("name", "risk", "record_type"),
}
"""What every expression may use besides `args`, `state`, `source` and the names in `let`."""
RULE_VARIABLES = {
    **VARIABLES,
    "evidence": ("sufficient", "strength"),
    "routing": ("confidence",),
    "outside_agent": None,
}
_FIELD = re.compile(r"\{\{\s*(money(?:_cents)?\()?(?P<record>args|state\.\w+)\.(?P<path>[\w.]+)(?(1)\))\s*\}\}")
_PUBLIC = {"args", "agent", "channel", "now", "tool"}


def setting(
    *, user: User, agent_name: str, channel: str, subject: Mapping[str, Any] | None, now: datetime, key: str
) -> Scope:
    """Who is asking, and when: the variables that a call shares with the reads made for it."""
    groups = access.group_names(user.pk)
    person = {"username": user.username, "email": user.email, "groups": groups, "attributes": user.attributes}
    if user.is_customer:
        del person["email"]  # An empty one could match a record that has none, or leave a list unfiltered.
    action = {"key": key}
    return Scope(
        {"user": person, "agent": agent_name, "channel": str(channel), "subject": subject, "now": now, "action": action}
    )


@lru_cache(maxsize=4096)
def _uses(source: str) -> tuple[frozenset[str], frozenset[str] | None]:
    names = frozenset(expressions.variables(source))
    whole_state = "state" in names and re.search(r"(?<![\w.])state\b(?!\s*\.\s*\w+\b(?!\s*\())", source)
    return names, None if whole_state else frozenset(expressions.fields(source, "state"))


def expand(contract: Contract, sources: Iterable[str]) -> list[str]:
    """These expressions, and those of every `let` that they use."""
    found = list(sources)
    for source in found:
        found += [
            contract.let[name] for name in _uses(source)[0] & set(contract.let) if contract.let[name] not in found
        ]
    return found


def states_used(contract: Contract, sources: Iterable[str]) -> set[str]:
    used = [_uses(source)[1] for source in expand(contract, sources)]
    return {name for names in used for name in (contract.state if names is None else names)}


def uses_result(check: Check) -> bool:
    return "result" in _uses(check.that)[0]


def sources_of(check: Check) -> list[str]:
    return [check.that, *expressions.placeholders(check.message)]


def remembers(contract: Contract, sources: Iterable[str]) -> bool:
    """Whether they ask about earlier actions, themselves or through a `let`."""
    return bool(history_calls.questions(expand(contract, sources)))


def watches_path(entry: str, contract: Contract) -> bool:
    """Whether a `watch` entry is a path. A bare word always is; `record.a` and `state.b.c` are expressions."""
    head, dot, _ = entry.partition(".")
    is_variable = head == "record" or (head == "state" and entry.split(".")[1:2] in [[name] for name in contract.state])
    return bool(paths.PATH.fullmatch(entry)) and not (dot and is_variable)


def describe(scope: Scope, template: str, schema: Mapping[str, Any]) -> Sentence:
    """Fill a template. An argument on its own is shown in its format, so `{{ args.amount_cents }}` reads $45.50."""

    def show(source: str, value: Any) -> str:
        name, arguments = source.removeprefix("args."), scope.variables.get("args", {})
        state = scope.variables.get("state")
        if source.startswith("args.") and name in arguments and value not in ("", [], {}):
            return wording.show_argument(name, arguments, schema, state)
        return expressions.as_text(value)

    def unless_missing(found: re.Match[str]) -> str:
        """An optional field that is left out does not take the rest of the sentence with it."""
        record = paths.follow(scope.variables, found["record"])
        return "—" if isinstance(record, dict) and paths.follow(record, found["path"]) is None else found[0]

    is_public = all(_uses(source)[0] <= _PUBLIC for source in expressions.placeholders(template))
    try:
        return Sentence(
            scope.render(_FIELD.sub(unless_missing, template), show), "" if is_public else blanked(template)
        )
    except ExpressionError:
        return Sentence(blanked(template))


class Facts:
    """A `let` is worked out only when something uses it, so that a check can fail kindly before it would raise."""

    def __init__(self, tool: Tool, contract: Contract, base: Scope, arguments: Mapping[str, Any]) -> None:
        self.tool = tool
        self.contract = contract
        self.state: dict[str, Any] = {}
        about = {"name": tool.name, "risk": str(tool.risk), "record_type": tool.record_type}
        self._scope = base.plus(
            args=dict(arguments), state={}, tool=about, **amounts.declaration("args", amounts.schema_of(tool))
        )

    def learn(self, state: Mapping[str, Any]) -> "Facts":
        self.state = {**self.state, **state}
        self._scope = self._scope.plus(state=self.state)
        if any(currency_calls.needs_currency(source) for source in self.contract.let.values()):
            # A record may have said what currency they are in, so they are worked out again.
            self._scope = Scope(
                {name: value for name, value in self._scope.variables.items() if name not in self.contract.let}
            )
        return self

    def knowing(self, answers: Mapping[str, Any]) -> "Facts":
        """A copy that has these answers about earlier actions."""
        facts = copy(self)
        facts._scope = self._scope.plus(**{history_calls.ANSWERS: answers})
        return facts

    def awaits_currency(self, source: str) -> bool:
        """Whether its value depends on a currency that a record which is still unread may give."""
        if self.contract.state.keys() <= self.state.keys():
            return False
        return self._needs_currency(source) and not amounts.is_settled(
            self.tool.parameters, self._scope.variables["args"]
        )

    def _needs_currency(self, source: str) -> bool:
        used = (self.contract.let[name] for name in _uses(source)[0] & set(self.contract.let))
        return currency_calls.needs_currency(source) or any(map(self._needs_currency, used))

    def over(self, *sources: str) -> Scope:
        """A scope in which these expressions can be evaluated."""
        for source in sources:
            for name in sorted(_uses(source)[0] & set(self.contract.let)):
                if name not in self._scope.variables:
                    definition = self.contract.let[name]
                    value = self.over(definition).keep(definition)
                    self._scope = self._scope.plus(**{name: value})
        return self._scope

    def whole(self) -> Scope:
        """With every `let`, except those that wait for answers about earlier actions."""
        is_answered = history_calls.ANSWERS in self._scope.variables
        return self.over(*(name for name in self.contract.let if is_answered or not remembers(self.contract, [name])))

    def evaluate(self, source: str, **extra: Any) -> Any:
        scope = self.over(source)
        return (scope.plus(**extra) if extra else scope).evaluate(source)

    def say(self, template: str, **extra: Any) -> Sentence:
        try:
            scope = self.over(*expressions.placeholders(template))
        except ExpressionError:
            return Sentence(blanked(template))
        return describe(scope.plus(**extra), template, amounts.schema_of(self.tool))

    def complaint(self, check: Check) -> Sentence:
        if check.message:
            return self.say(check.message).as_tools_own()
        return Sentence(f"The check `{check.that}` does not hold.", plain="This does not meet the conditions for it.")

    def watched(self) -> dict[str, Any]:
        return {name: self._watched(read, self.state.get(name)) for name, read in self.contract.state.items()}

    def _watched(self, read: StateRead, state: Any) -> Any:
        def pick(record: Any) -> Any:
            if read.watch is None or record is None:
                return record
            return {
                entry: paths.follow(record, entry)
                if watches_path(entry, self.contract)
                else self.evaluate(entry, record=record)
                for entry in read.watch
            }

        return [pick(record) for record in state or []] if read.each else pick(state)

    def changes(self) -> dict[str, dict[str, Any]]:
        return {
            path: {"before": paths.follow(self.state, path), "after": self.evaluate(source)}
            for path, source in self.contract.changes.items()
        }


class Unmet(Denial):
    """These checks of a tool do not hold."""

    def __init__(self, facts: Facts, checks: list[Check]) -> None:
        super().__init__(*dict.fromkeys(map(facts.complaint, checks)))
        self.tool_name, self.checks = facts.tool.name, checks


def setting_of(action: Action, now: Any, user: User | None = None) -> Scope:
    base = setting(
        user=user or action.requester,
        agent_name=action.agent_name,
        channel=action.channel,
        subject=action.subject,
        now=now,
        key=action.key,
    )
    return base.plus(source={name: origin["source"] for name, origin in action.origins.items()})


def facts_of(action: Action, tool: Tool, base: Scope) -> Facts:
    return Facts(tool, contract_of(tool), base, action.real_arguments())

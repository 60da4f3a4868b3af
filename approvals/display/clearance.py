"""The one check on derived text: whether a viewer may still have everything that it was made from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cache
from typing import Any

from agentdesk.core import expressions, outside
from agentdesk.core.errors import InvalidInput
from agentdesk.core.expressions import ExpressionError
from approvals.contract import paths, reading, screening
from approvals.contract.facts import Facts, expand, uses_result
from approvals.contract.spec import Contract, contract_of
from approvals.display.visibility import Visibility
from approvals.models import Action
from approvals.policy import rights
from approvals.text.basis import Basis, read_of
from approvals.text.masking import MASK
from approvals.text.sentences import Denial
from connectors import arguments as tool_arguments
from retrieval.models import Passage
from retrieval.rights import readable_documents, still_kept

Replies = Callable[[str], Sequence[Any]]
"""What a read returned, by its key, where that is still known."""

# A condition over anything else, such as the clock or an argument's origin, is about one call and not about a person.
_LASTING = {"args", "user", "agent", "channel", "subject", "tool", "outside_agent", "result", "row"}


class Clearance:
    """`asked` is an action, saved or not, that says who asked, through which agent and about which subject."""

    def __init__(self, viewer: Visibility) -> None:
        self.viewer = viewer
        self._collection_of: dict[int, int | None] = {}
        self._actions: dict[str, Action | None] = {}
        self._tools_of, self._collections_of = cache(rights.tool_names_of), cache(rights.collection_ids_of)
        self._verdicts: dict[Any, bool] = {}

    def expect(self, bases: Iterable[Basis], actions: Iterable[Action] = ()) -> None:
        """Load what these will need, so that checking a whole page costs no more queries than checking one line."""
        whole = Basis.joined(bases)
        self._actions |= {action.key: action for action in actions}
        if passages := whole.passages - self._collection_of.keys():
            documents = readable_documents(self.viewer.user).filter(still_kept())
            rows = Passage.objects.filter(pk__in=passages, version__document__in=documents)
            self._collection_of |= dict.fromkeys(passages) | dict(
                rows.values_list("pk", "version__document__collection")
            )
        if keys := (whole.results | whole.states) - self._actions.keys():
            found = Action.objects.filter(pk__in=keys).select_related("requester")
            self._actions |= dict.fromkeys(keys) | {action.key: action for action in found}

    def allows(self, basis: Basis, asked: Action, replies: Replies = lambda key: ()) -> bool:
        if not basis:
            return True
        self.expect([basis])
        return (
            all(self._allows_passage(pk, asked) for pk in basis.passages)
            and all(self._allows_read(key, asked, replies) for key in basis.reads)
            and all(self._allows_part(key, "result") for key in basis.results)
            and all(self._allows_part(key, "state") for key in basis.states)
        )

    def withheld(self, origins: Mapping[str, Mapping[str, Any]], asked: Action, *, to_review: bool) -> set[str]:
        """The arguments that repeat something that the viewer may not read.

        A reviewer must read what they approve, as they read its state, so they lose only what quotes a document.
        """
        part = "quotes" if to_review else "basis"
        bases = {name: Basis.of(origin.get("carries", {}).get(part)) for name, origin in origins.items()}
        return {name for name, basis in bases.items() if not self.allows(basis, asked)}

    def sees_result(self, action: Action) -> bool:
        viewer = self.viewer
        if action.requester_id == viewer.user.pk:
            replies = [] if action.result is None else [action.result]
            return self.keeps(action, action.tool_name, action.arguments, lambda: replies)
        if viewer.audits(action):
            return True
        if not action.writes:
            return viewer.could_read(action, action.tool_name, action.arguments, action.result)
        return viewer.standing.oversees(action) or (viewer.has_tool(action.tool_name) and viewer.sees_state(action))

    def keeps(
        self, asked: Action, tool_name: str, arguments: Mapping[str, Any] | None, replies: Callable[[], Sequence[Any]]
    ) -> bool:
        """Whether the person who got a reply still has the right to it.

        They had it then, so only a sign that they have lost it counts: a changed schema or a broken rule is none.
        """
        tool = self.viewer.usable_tool(tool_name)
        if tool is None or not self.agent_has_tool(asked, tool_name):
            return False
        if tool.writes:
            return True
        base = self.viewer.setting.plus(
            agent=asked.agent_name, channel=asked.channel, subject=asked.subject, outside_agent=outside.is_marked()
        )
        given = {name: value for name, value in (arguments or {}).items() if value != MASK}
        try:
            given = reading.bind(tool, base, given)
        except Denial:
            return False
        with suppress(InvalidInput):
            given = tool_arguments.validate(tool, given)
        facts = Facts(tool, contract_of(tool), base, given)
        return not self._is_denied(facts) and _passes_its_checks(facts, replies)

    def agent_has_tool(self, asked: Action, tool_name: str) -> bool:
        """Once the agent is deleted, only the viewer's own rights are left to go by."""
        return asked.agent_id is None or tool_name in self._tools_of(asked.agent_id)

    def _allows_passage(self, passage_id: int, asked: Action) -> bool:
        collection_id, agent_id = self._collection_of[passage_id], asked.agent_id
        if collection_id is None or agent_id is None:
            return collection_id is not None
        return collection_id in self._collections_of(agent_id)

    def _allows_read(self, key: str, asked: Action, replies: Replies) -> bool:
        memo = (key, asked.pk)
        if memo not in self._verdicts:
            asked = copy(asked)
            tool_name, arguments, asked.channel = read_of(key)
            check = self.keeps if asked.requester_id == self.viewer.user.pk else self._would_get
            self._verdicts[memo] = check(asked, tool_name, arguments, lambda: replies(key))
        return self._verdicts[memo]

    def _would_get(
        self, asked: Action, tool_name: str, arguments: Mapping[str, Any] | None, replies: Callable[[], Sequence[Any]]
    ) -> bool:
        """Anyone else has to show that making the read themselves would give them the same."""
        tool = self.viewer.usable_tool(tool_name)
        if tool is None or not self.agent_has_tool(asked, tool_name):
            return False
        if arguments is None:
            return self.keeps(asked, tool_name, None, replies)
        contract = contract_of(tool)
        bodies = replies() if contract.filter or screening.ownership_check(contract) else [None]
        return bool(bodies) and all(self.viewer.could_read(asked, tool_name, arguments, body) for body in bodies)

    def _allows_part(self, key: str, part: str) -> bool:
        if (key, part) not in self._verdicts:
            action = self._actions[key]
            sees = self.sees_result if part == "result" else self.viewer.sees_state
            self._verdicts[key, part] = action is not None and sees(action)
        return self._verdicts[key, part]

    def _is_denied(self, facts: Facts) -> bool:
        live = [
            rule.spec
            for rule in self.viewer.rules_for(facts.tool.name)
            if rule.spec.effect == "deny" and not rule.spec.shadow
        ]
        applying = [spec.when for spec in live if spec.applies(facts.over().variables)]
        return any(when is None or (_lasts(facts.contract, when) and _value(facts, when) is True) for when in applying)


def _passes_its_checks(facts: Facts, replies: Callable[[], Sequence[Any]]) -> bool:
    contract = facts.contract
    checks = [check for check in contract.requires if _is_personal(contract, check.that)]
    if any(_value(facts, check.that) is False for check in checks if not uses_result(check)):
        return False
    on_reply = [check.that for check in checks if uses_result(check) and not _needs_hidden(contract, check.that)]
    on_row = contract.filter or ""
    filters = on_row and _is_personal(contract, on_row) and not _needs_hidden(contract, on_row)
    for body in replies() if on_reply or filters else ():
        rows = paths.follow(body, contract.rows) if filters else []
        if any(_value(facts, that, result=body) is False for that in on_reply) or (
            isinstance(rows, list) and any(_value(facts, on_row, row=row) is False for row in rows)
        ):
            return False
    return True


def _needs_hidden(contract: Contract, source: str) -> bool:
    """The stored reply lacks what `hide` took out of it."""
    return any(path.rpartition(".")[2] in each for path in contract.hide for each in expand(contract, [source]))


def _names(contract: Contract, source: str) -> set[str]:
    return {name for each in expand(contract, [source]) for name in expressions.variables(each)} - set(contract.let)


def _lasts(contract: Contract, source: str) -> bool:
    return _names(contract, source) <= _LASTING


def _is_personal(contract: Contract, source: str) -> bool:
    return _lasts(contract, source) and "user" in _names(contract, source)


def _value(facts: Facts, source: str, **extra: Any) -> Any:
    try:
        return facts.evaluate(source, **extra)
    except ExpressionError:
        return None

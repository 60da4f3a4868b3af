"""Which actions a person may see, and which of the live state in them."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.functional import cached_property

from agentdesk.core import access, outside, snapshot
from agentdesk.core.errors import InvalidInput, NotFound
from agentdesk.core.expressions import ExpressionError, Scope
from agentdesk.core.expressions.history_calls import Question
from agentdesk.core.models import User
from agentdesk.core.rows import build, columns, query
from approvals.contract import reading, screening
from approvals.contract.facts import Facts, setting, setting_of
from approvals.contract.spec import contract_of
from approvals.models import Action, Effect
from approvals.policy import history, remembering, rights
from approvals.policy.reviewers import Standing, people_in
from approvals.policy.rules import rule_on, rules_for
from approvals.text.sentences import Denial
from connectors import arguments as tool_arguments
from connectors import calls
from connectors.models import Tool

_ACTION = f"SELECT {snapshot.GENERATION}, {columns(Action)} FROM approvals_action WHERE id = %s"


class Visibility:
    """One person's rights over actions. It keeps what it has read, so make one per request."""

    def __init__(self, user: User) -> None:
        self.user = user
        self.usable_tool = cache(partial(rights.usable_tool, user.pk))
        self.rules_for = cache(rules_for)
        self.people_in = cache(people_in)

    @cached_property
    def standing(self) -> Standing:
        return Standing.of(self.user.pk)

    @cached_property
    def audited_ids(self) -> frozenset[int]:
        """The tools that they were granted the audit of."""
        return access.held_ids(self.user.pk, "audit_tool", Tool)

    @property
    def only_audits(self) -> bool:
        """Their place is the history: no inbox of theirs would ever fill."""
        if self.user.is_admin or self.standing.is_reviewer:
            return False
        return self.user.may_audit or bool(self.audited_ids)

    def audits(self, action: Action) -> bool:
        """Never their own request or a preview: either would let them read any record by asking about it."""
        is_on_record = not action._state.adding and action.requester_id != self.user.pk
        return is_on_record and action.tool_id in self.audited_ids

    def reads_as_reviewer(self, action: Action) -> bool:
        """For what is shown. What they may do is never decided by this."""
        return self.standing.oversees(action) or self.audits(action)

    def actions(self) -> QuerySet[Action]:
        """Their own, those that they review or audit, and for an admin or an auditor all."""
        rows = Action.objects.select_related("requester", "tool__connector")
        if self.user.may_audit or not self.user.is_active:
            return rows if self.user.is_active else rows.none()
        reviewed = Q(tool_id__in=self.standing.tool_ids) & ~Q(risk="read")
        audited = Q(tool_id__in=self.audited_ids)
        return rows.filter(Q(requester=self.user) | reviewed | audited | self.standing.overseen())

    def sees(self, action: Action) -> bool:
        """`actions`, for one that is at hand."""
        if not self.user.is_active:
            return False
        if self.user.may_audit or action.requester_id == self.user.pk:
            return True
        return self.reads_as_reviewer(action) or (action.writes and action.tool_id in self.standing.tool_ids)

    def get(self, action_id: UUID) -> Action:
        return self._seen(_read(_ACTION, action_id))

    def lock(self, action_id: UUID) -> Action:
        return self._seen(locked(action_id))

    def resolves(self, action: Action) -> bool:
        """Admins may too, since a tool that needs no review may have no reviewers."""
        return self.standing.oversees(action) or (self.user.is_admin and self.user.pk != action.requester_id)

    def carries_out(self, action: Action) -> bool:
        """A draft. A customer's is left to staff, and so to the admins too, since its tool may have no reviewers."""
        is_theirs = self.user.is_admin if action.requester.is_customer else self.user.pk == action.requester_id
        return is_theirs or self.standing.oversees(action)

    def readable_state(self, action: Action) -> set[str]:
        """The names of the state that they may see: all as a reviewer would, else what they could read themselves."""
        if action.lookups and not self.reads_as_reviewer(action):
            return {lookup["name"] for lookup in action.lookups if self._could_repeat(action, lookup)}
        return {lookup["name"] for lookup in action.lookups}

    def sees_state(self, action: Action) -> bool:
        return len(self.readable_state(action)) == len(action.lookups)

    def could_read(self, action: Action, tool_name: str, arguments: Mapping[str, Any], body: Any) -> bool:
        """Whether making this read themselves, now, would give them what the action's requester got."""
        tool = self.usable_tool(tool_name)
        if tool is None:
            return False
        base = self.setting.plus(agent=action.agent_name, channel=action.channel, subject=action.subject)
        try:
            given = tool_arguments.validate(tool, reading.bind(tool, base, arguments))
            facts = Facts(tool, contract_of(tool), base, given)
            if self.user.pk != action.requester_id and not self._gets_the_same(action, facts, body):
                return False
            scope = (facts.over() if facts.contract.state else facts.whole()).plus(
                source=dict.fromkeys(given, "user"),
                evidence={"sufficient": False, "strength": 0.0},
                routing={"confidence": 1.0},
                outside_agent=outside.is_marked() or action.outside_agent,
            )
            if asked := remembering.asked_of(facts, [rule.spec for rule in self.rules_for(tool_name)]):
                scope, unmet = remembering.apply(facts, scope, self._earlier(asked, action))
                if unmet:
                    return False
            return rule_on(scope, self.rules_for(tool_name)).effect == Effect.ALLOW
        except (Denial, ExpressionError, InvalidInput):
            return False

    def has_tool(self, tool_name: str) -> bool:
        return self.usable_tool(tool_name) is not None

    def _earlier(self, asked: list[Question], action: Action) -> history.Answers:
        """For a read of their own. Which records that would hold is not known, so a question about them fails."""
        theirs = action.conversation_id if action.requester_id == self.user.pk else None
        read = Action(requester=self.user, conversation_id=theirs)
        return history.answers((each for each in asked if "record" not in each.scopes), read, timezone.now())

    def _gets_the_same(self, action: Action, facts: Facts, body: Any) -> bool:
        tool, contract = facts.tool, facts.contract
        if contract.state or calls.fingerprint(tool, user=self.user) != calls.fingerprint(tool, user=action.requester):
            return False
        if contract.bind:
            theirs = setting_of(action, timezone.now())
            if reading.bind(tool, theirs, {}) != reading.bind(tool, facts.over(), {}):
                return False
        reading.Reader(self.user, facts.over()).gather(facts)  # It names no state, so this only tests its checks.
        return body is None or bool(screening.screen(facts, body) == body)

    def _could_repeat(self, action: Action, lookup: Mapping[str, Any]) -> bool:
        state = action.state.get(lookup["name"])
        pairs = zip(lookup["calls"], state if lookup["many"] else [state], strict=True)
        return all(self.could_read(action, lookup["tool"], arguments, body) for arguments, body in pairs)

    def _seen(self, action: Action) -> Action:
        if not self.sees(action):
            raise NotFound("There is no such action.")
        return action

    @cached_property
    def setting(self) -> Scope:
        return setting(user=self.user, agent_name="", channel="", subject=None, now=timezone.now(), key="")


def locked(action_id: UUID) -> Action:
    """The action, locked until the transaction ends."""
    return _read(f"{_ACTION} FOR NO KEY UPDATE", action_id)


@snapshot.pinned()
def _read(statement: str, action_id: UUID) -> Action:
    for found in query(statement, [action_id]):
        snapshot.notice(found[0])
        return rights.with_parties(build(Action, found))
    raise NotFound("There is no such action.")

"""What models have used, and the budgets on it."""

from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from uuid import UUID

from django.utils import timezone

from agentdesk.core import rows, snapshot
from agentdesk.core.hooks import Hook
from agentdesk.core.models import User
from agentdesk.planning.models import ModelCall
from agentdesk.planning.providers.messages import Reply, Request
from agentdesk.planning.providers.specs import ModelSpec, Price
from agentdesk.planning.specs import AgentOptions, Budget
from approvals.models import Agent

_CHARACTERS_PER_TOKEN = 4
_MOST_TOKENS = 10**9
_SPENT = f"""
    SELECT {snapshot.GENERATION}, coalesce(sum(input_tokens + output_tokens), 0), coalesce(sum(cost), 0),
        json_object_agg(model_name, error ORDER BY id) FILTER (WHERE gave_up)
    FROM planning_modelcall WHERE run_id = %(run)s
"""
_SPENT_WITH_TODAY = f"""
    SELECT * FROM ({_SPENT}) run, (
        SELECT coalesce(sum(input_tokens + output_tokens), 0), coalesce(sum(cost), 0)
        FROM planning_modelcall WHERE agent_id = %(agent)s AND started_at >= %(midnight)s
    ) today
"""


class OverBudget(Exception):
    pass


@dataclass(frozen=True)
class Spending:
    customer: User
    tokens: int
    cost: Decimal = Decimal(0)


# A customer's budgets are their embed's, which is in a higher package. A receiver of the first may raise OverBudget.
about_to_spend: Hook[Spending] = Hook()
has_spent: Hook[Spending] = Hook()


@dataclass(frozen=True)
class Balance:
    """Where an account stands before one call."""

    budgets: list[tuple[str, Budget, int, Decimal]] = field(default_factory=list)
    """Each with its refusal, and the tokens and money that have gone."""
    given_up: dict[str, str] = field(default_factory=dict)
    """The models that this run no longer asks, and why."""
    user: User | None = None

    def check(self, request: Request) -> None:
        """Refuse a request whose prompt alone would go over a budget."""
        for refusal, budget, tokens, cost in self.budgets:
            if budget.tokens is not None and tokens + request.size // _CHARACTERS_PER_TOKEN > budget.tokens:
                raise OverBudget(refusal)
            if budget.cost is not None and cost >= Decimal(str(budget.cost)):
                raise OverBudget(refusal)
        if self.user and self.user.is_customer:
            about_to_spend.fire(Spending(self.user, request.size // _CHARACTERS_PER_TOKEN))


@dataclass(frozen=True, kw_only=True)
class Account:
    """Whom a call is booked to."""

    agent: Agent | None
    run_id: UUID | None
    purpose: str
    user: User | None = None

    def balance(self) -> Balance:
        """It is asked before each call, so it also brings the snapshot of the workspace up to date."""
        if self.agent is None:
            return Balance()
        options = AgentOptions.model_validate(self.agent.options)
        has_daily = options.daily_budget.tokens is not None or options.daily_budget.cost is not None
        midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
        values = {"run": self.run_id, "agent": self.agent.pk, "midnight": midnight}
        [(generation, tokens, cost, given_up, *today)] = rows.query(_SPENT_WITH_TODAY if has_daily else _SPENT, values)
        snapshot.notice(generation)
        budgets = []
        if self.run_id:
            budgets.append(("This request has used up its budget for models.", options.run_budget, tokens, cost))
        if has_daily:
            tokens, cost = today
            budgets.append(("This agent has used up today's budget for models.", options.daily_budget, tokens, cost))
        return Balance(budgets, given_up or {}, self.user)

    def book(
        self, spec: ModelSpec, request: Request, reply: Reply | None, started_at: datetime, error: str, gave_up: bool
    ) -> None:
        """With no reply, nothing was used. A reply without counts is estimated, or it would cost nothing."""
        used = [0, 0]
        if reply is not None:
            written = len(reply.text) + sum(len(str(call)) for call in reply.calls)
            used[0] = reply.input_tokens or request.size // _CHARACTERS_PER_TOKEN
            used[1] = reply.output_tokens or -(-written // _CHARACTERS_PER_TOKEN)
        read, wrote = (min(max(count, 0), _MOST_TOKENS) for count in used)
        cached = min(max(reply.cache_read_tokens, 0), read) if reply else 0
        stored = min(max(reply.cache_write_tokens, 0), read - cached) if reply else 0
        cost = reply.list_price if reply else None
        if spec.price:
            cost = _cost(spec.price, spec.provider, read - cached - stored, cached, stored, wrote)
        call = ModelCall(
            run_id=self.run_id,
            agent=self.agent,
            model_name=spec.name,
            provider=spec.provider,
            purpose=self.purpose,
            started_at=started_at,
            duration_ms=max(0, round((timezone.now() - started_at).total_seconds() * 1000)),
            input_tokens=read,
            cached_tokens=cached,
            output_tokens=wrote,
            estimated=reply is not None and not (reply.input_tokens and reply.output_tokens),
            cost=cost,
            error=error,
            gave_up=gave_up,
        )
        rows.insert(call)
        if self.user and self.user.is_customer:
            has_spent.fire(Spending(self.user, read + wrote, cost or Decimal(0)))


def _cost(price: Price, provider: str, fresh: int, cached: int, stored: int, wrote: int) -> Decimal:
    """Those who count what they store in their cache charge a quarter more for it."""
    each = Decimal(str(price.input))
    usual = each / 10 if provider == "anthropic" else each
    each_cached = usual if price.cached_input is None else Decimal(str(price.cached_input))
    reading = (fresh + stored * Decimal("1.25")) * each + cached * each_cached
    return (reading + wrote * Decimal(str(price.output))) / 1_000_000

"""What models have used, and the budgets on it."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from uuid import UUID

from django.utils import timezone

from agentdesk.core.prepared import insert
from agentdesk.core.sql import rows_of
from agentdesk.planning.models import ModelCall
from agentdesk.planning.providers.messages import Reply, Request
from agentdesk.planning.providers.specs import ModelSpec
from agentdesk.planning.specs import AgentOptions, Budget
from approvals.models import Agent

_CHARACTERS_PER_TOKEN = 4
_MOST_TOKENS = 10**9
_SPENT = "SELECT coalesce(sum(input_tokens + output_tokens), 0), coalesce(sum(cost), 0) FROM planning_modelcall"


class OverBudget(Exception):
    pass


@dataclass(frozen=True, kw_only=True)
class Account:
    """Whom a call is booked to."""

    agent: Agent | None
    run_id: UUID | None
    purpose: str

    def check(self, request: Request) -> None:
        """Refuse a request whose prompt alone would go over a budget."""
        if self.agent is None:
            return
        options, wanted = AgentOptions.model_validate(self.agent.options), request.size // _CHARACTERS_PER_TOKEN
        if self.run_id and _is_spent(options.run_budget, wanted, "run_id = %s", self.run_id):
            raise OverBudget("This request has used up its budget for models.")
        midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
        if _is_spent(options.daily_budget, wanted, "agent_id = %s AND started_at >= %s", self.agent.pk, midnight):
            raise OverBudget("This agent has used up today's budget for models.")

    def given_up(self) -> dict[str, str]:
        """The models that this run no longer asks, and why."""
        query = "SELECT model_name, error FROM planning_modelcall WHERE run_id = %s AND gave_up ORDER BY id"
        return dict(rows_of(query, self.run_id)) if self.run_id else {}

    def book(
        self, spec: ModelSpec, request: Request, reply: Reply | None, started_at: datetime, error: str, gave_up: bool
    ) -> ModelCall:
        """With no reply, nothing was used. A reply without counts is estimated, or it would cost nothing."""
        used = [0, 0]
        if reply is not None:
            written = len(reply.text) + sum(len(str(call)) for call in reply.calls)
            used[0] = reply.input_tokens or request.size // _CHARACTERS_PER_TOKEN
            used[1] = reply.output_tokens or -(-written // _CHARACTERS_PER_TOKEN)
        read, wrote = (min(max(count, 0), _MOST_TOKENS) for count in used)
        cost = reply.list_price if reply else None
        if spec.price:
            cost = (read * Decimal(str(spec.price.input)) + wrote * Decimal(str(spec.price.output))) / 1_000_000
        call = ModelCall(
            run_id=self.run_id,
            agent=self.agent,
            model_name=spec.name,
            provider=spec.provider,
            purpose=self.purpose,
            started_at=started_at,
            duration_ms=max(0, round((timezone.now() - started_at).total_seconds() * 1000)),
            input_tokens=read,
            output_tokens=wrote,
            estimated=reply is not None and not (reply.input_tokens and reply.output_tokens),
            cost=cost,
            error=error,
            gave_up=gave_up,
        )
        return insert(call)


def _is_spent(budget: Budget, wanted: int, which: str, *values: object) -> bool:
    if budget.tokens is None and budget.cost is None:
        return False
    [(tokens, paid)] = rows_of(f"{_SPENT} WHERE {which}", *values)
    over_tokens = budget.tokens is not None and tokens + wanted > budget.tokens
    return bool(over_tokens or (budget.cost is not None and paid >= Decimal(str(budget.cost))))

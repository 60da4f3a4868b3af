"""A step's result as a model reads it, and the numbers under which it may cite passages."""

from collections.abc import Iterable, Sequence
from typing import Any

from agentdesk.core import money
from agentdesk.planning.model_planner.fitting import as_json
from agentdesk.planning.plans import Done, Outcome
from agentdesk.planning.steps import Call, Preview
from connectors import amounts
from connectors.finding import tool_named
from retrieval.cautions import cautions
from retrieval.search import Hit

_SMALL_PASSAGES = 3


def hits_of(steps: Iterable[Done]) -> list[Hit]:
    return [hit for done in steps if done.found for hit in done.found.hits]


class Sources:
    """The passages of one prompt, once each. `[1]` is the first, and the policy's come before the others."""

    def __init__(self, policy: Sequence[Hit], others: Sequence[Hit]) -> None:
        self.policy = {hit.passage_id for hit in policy}
        self.hits = list({hit.passage_id: hit for hit in (*policy, *others)}.values())
        self.numbers = {hit.passage_id: place for place, hit in enumerate(self.hits, 1)}

    def marker(self, hit: Hit) -> str:
        return f"[{self.numbers[hit.passage_id]}]"

    def quoted(self, hit: Hit) -> str:
        caution = cautions(ocr=hit.ocr, partly_read=hit.partly_read)
        place = f"{hit.document}, {hit.heading or hit.title}{f' ({caution})' if caution else ''}"
        return f"{self.marker(hit)} {place}\n{hit.text}"


def result_of(done: Done, sources: Sources, seen: set[int], *, is_small: bool, is_named: bool) -> str:
    """`seen` collects the passages that its turn has shown. Expressions can use only a result that `is_named`."""
    if done.outcome is not Outcome.DONE:
        cause = done.cause and f"The cause, in terms that are not for the user: {done.cause}"
        return f"Outcome: {done.outcome}. {done.detail} {cause}".strip()
    if done.found is None or isinstance(done.step, Preview):
        value = done.result if isinstance(done.result, str) else as_json(_with_amounts(done.result, _currency(done)))
        policy = [
            sources.marker(hit) if hit.passage_id in sources.policy else sources.quoted(hit) for hit in hits_of([done])
        ]
        lines = [f"steps.{done.step.id} =" * is_named, value, done.detail, "Its policy:" * bool(policy), *policy]
        return "\n".join(filter(None, lines))
    hits = [hit for hit in done.found.hits if hit.passage_id not in seen][: _SMALL_PASSAGES if is_small else None]
    seen.update(hit.passage_id for hit in hits)
    weak = [] if done.found.sufficient else ["These passages are weak evidence, and may not answer the question."]
    return "\n\n".join([*done.found.notes, *([*weak, *map(sources.quoted, hits)] if hits else ["No new passages."])])


def _currency(done: Done) -> str:
    """That of the call, for a reply that names none."""
    if isinstance(done.step, Call | Preview) and (tool := tool_named(done.step.tool)):
        return amounts.currency_of(amounts.schema_of(tool), done.step.arguments)
    return ""


def _with_amounts(value: Any, currency: str, name: str = "") -> Any:
    """A model may read 4550 cents as $4,550, and 4550 yen as ¥45.50."""
    if isinstance(value, list):
        return [_with_amounts(item, currency, name) for item in value]
    if isinstance(value, dict):
        return {key: _with_amounts(item, money.stated(value, key) or currency, key) for key, item in value.items()}
    unit = money.unit_of(name, None, currency) if type(value) is int else None
    return f"{value} ({money.format_cents(value, unit.currency)})" if unit else value

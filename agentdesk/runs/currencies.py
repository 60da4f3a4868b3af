"""What the live records say about the currency of amounts that a run is about to offer or pass on."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from agentdesk.chat.models import Step
from agentdesk.core import expressions
from agentdesk.core.errors import Busy
from agentdesk.core.expressions import ExpressionError, Scope, currency_calls
from agentdesk.planning import steps
from agentdesk.runs.run_state import RunState
from approvals.contract.reading import Unreadable
from approvals.forms import currency
from approvals.gate.proposals import Proposal
from connectors import amounts, finding
from connectors.models import Tool


def of_form(state: RunState, target: Tool | str, arguments: Mapping[str, Any]) -> set[str] | None:
    """For a tool, or the playbook of this name. Empty if the form's schema says it all, None if it cannot be told yet.

    Raises Unreadable and Busy.
    """
    if isinstance(target, Tool):
        return set() if amounts.is_settled(target.parameters, arguments) else _of_call(state, target, arguments)
    playbook = state.playbook_named(target)
    if playbook is None or amounts.is_settled(playbook.inputs, arguments):
        return set()
    names, scope, found = set(currency.amount_names(playbook.inputs)), Scope({"inputs": dict(arguments)}), []
    for spec in map(steps.STEP.validate_python, playbook.steps if names else ()):
        if isinstance(spec, steps.Call | steps.Form) and any(
            names & expressions.fields(source, "inputs") for source in expressions.sources(spec.arguments)
        ):
            found.append(_of_step(state, spec, scope))
    return {code for codes in found for code in codes or ()} or (None if None in found else set())


def if_readable(state: RunState, target: Tool | str, arguments: Mapping[str, Any]) -> set[str] | None:
    with suppress(Unreadable, Busy):
        return of_form(state, target, arguments)
    return None


def informed(state: RunState, spec: steps.Step, scope: Scope) -> Scope:
    """A scope in which `cents(inputs.amount)` counts in the currency of the call that it is for. Raises Unreadable."""
    if not isinstance(spec, steps.Call | steps.Form) or spec.verbatim or scope.variables.get(currency_calls.DECLARED):
        return scope
    if not any(map(currency_calls.needs_currency, expressions.sources(spec.arguments))):
        return scope
    return scope.plus(**{currency_calls.SENT: sorted(_of_step(state, spec, scope) or ())})


def for_conditions(state: RunState, step: Step, scope: Scope) -> Scope:
    """A scope in which `inputs.amount_cents > cents(500)` counts in the input's currency. Raises Unreadable."""
    sources = filter(None, (step.spec.when, getattr(step.spec, "that", None)))
    compares = any(currency_calls.needs_currency(each) and "inputs" in expressions.variables(each) for each in sources)
    if not compares or (playbook := state.playbook_of(step)) is None:
        return scope
    found = of_form(state, playbook.filled["playbook"], scope.variables["inputs"])
    return scope.plus(**{currency_calls.SENT: sorted(found or ())})


def _of_step(state: RunState, spec: steps.Call | steps.Form, scope: Scope) -> set[str] | None:
    if (tool := finding.tool_named(spec.tool)) is None:
        return None
    arguments = {}
    for name, shape in spec.arguments.items():
        with suppress(ExpressionError):  # Only those that lead to the records matter.
            arguments[name] = scope.build(shape)
    return _of_call(state, tool, arguments)


def _of_call(state: RunState, tool: Tool, arguments: Mapping[str, Any]) -> set[str] | None:
    run = state.run
    draft = Proposal(
        requester=state.user,
        agent=state.agent,
        tool=tool,
        arguments=arguments,
        channel=run.channel,
        run_id=run.pk,
        conversation_id=run.conversation_id,
        subject=run.conversation.subject,
    )
    return currency.of_records(draft)

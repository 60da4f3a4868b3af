"""The digest: what an approval is bound to."""

import hmac
from collections.abc import Mapping
from typing import Any

from django.conf import settings

from agentdesk.core import snapshot
from agentdesk.core.errors import InvalidInput
from agentdesk.core.expressions import Scope
from agentdesk.core.models import User
from agentdesk.core.plain import Explained
from agentdesk.core.values import canonical, digest
from approvals.contract.facts import Facts, facts_of
from approvals.contract.reading import Snapshot
from approvals.contract.spec import contract_of
from approvals.models import Action, Agent
from approvals.text.sentences import Denial, Sentence
from connectors import calls
from connectors.arguments import check_amounts
from connectors.models import Tool
from connectors.names import hashed_name

CHANGED = {
    "call": "The tool's definition was changed after this was proposed.",
    "contract": "The tool's safety contract was changed after this was proposed.",
    "destination": "The connector now points somewhere else.",
    "credential": "The connector now uses another credential.",
    "watched": Explained(
        "The live record changed after this was proposed.", "The record changed after you asked, so this was stopped."
    ),
    "lookups": "The live state now leads to other records.",
    "request": "The request would no longer be the one that was proposed.",
}


def prepare(action: Action, facts: Facts, versions: Mapping[str, str]) -> dict[str, Any]:
    try:
        arguments = action.real_arguments()
        check_amounts(facts.tool, arguments, facts.state)  # Only now is the records' currency known.
        return calls.prepare(facts.tool, arguments=arguments, scope=facts.whole(), key=action.key, versions=versions)
    except InvalidInput as error:
        raise Denial(Sentence(f"The request cannot be built: {error}", "The request cannot be built.")) from error


def tool_parts(tool: Tool, user: User) -> dict[str, str]:
    found = calls.fingerprint(tool, user=user)
    return {**own_parts(tool), "destination": digest(found["destination"]), "credential": digest(found["credential"])}


@snapshot.derived
def own_parts(tool: Tool) -> dict[str, str]:
    """What a rename rewrote stands for what it was. Any other text is new, even the one from before the rename."""
    return {
        part: known.get(value, digest([value, known])) if (known := tool.renamed_parts.get(part)) else value
        for part, value in _as_written(tool).items()
    }


def keep_parts(tool: Tool, before: Mapping[str, str]) -> None:
    """Call it once a rename has rewritten the tool, with the `own_parts` that it had."""
    now, written = own_parts(tool), _as_written(tool)
    moved = {part: {written[part]: value} for part, value in before.items() if now[part] != value}
    Tool.objects.filter(pk=tool.pk).update(renamed_parts={**tool.renamed_parts, **moved})


def _as_written(tool: Tool) -> dict[str, str]:
    call = digest([calls.definition(tool), tool.parameters, tool.writes])
    return {"call": call, "contract": digest(contract_of(tool).binding())}


def watched_part(watched: Any) -> dict[str, str]:
    return {"watched": digest(watched)}


def request_parts(action: Action, tool: Tool, base: Scope, snapshot: Snapshot) -> dict[str, str]:
    """Bind the request too: it may be built from state that is not watched, or from the user's attributes."""
    # The clock and the record's version move on without changing what is asked for, so they are pinned here.
    facts = facts_of(action, tool, base.plus(now=action.created_at)).learn(snapshot.state)
    request = prepare(action, facts, {name: version and '"pinned"' for name, version in snapshot.versions.items()})
    keyed = hmac.new(settings.AUDIT_KEY.encode(), canonical(request).encode(), "sha256")  # It may hold a short secret.
    lookups = [{**each, "tool": snapshot.hashed_tools[each["tool"]]} for each in snapshot.lookups]
    return {"lookups": digest([lookups, snapshot.records.asked]), "request": keyed.hexdigest()}


def changed(action: Action, parts: Mapping[str, str]) -> list[str]:
    return [CHANGED[name] for name, value in parts.items() if action.binding.get(name) != value]


def digest_of(action: Action) -> str:
    who = [action.pk, action.requester_id, hashed_name(Agent, action.agent_name), hashed_name(Tool, action.tool_name)]
    return digest([*who, action.arguments, action.secret_arguments, action.passage_ids, action.binding])

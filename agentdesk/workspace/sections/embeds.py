from collections.abc import Iterator
from functools import partial

from django.db import transaction

from agentdesk.accounts import customers
from agentdesk.chat.embedded import embeds
from agentdesk.chat.embedded.specs import SHORTEST_SECRET, EmbedSpec
from agentdesk.chat.models import Embed
from agentdesk.core import access
from agentdesk.workspace import open_evidence
from agentdesk.workspace.changes import Entry
from agentdesk.workspace.problems import Problem
from agentdesk.workspace.section import Author, Section
from connectors.credentials import is_personal
from connectors.specs.values import FromEnvironment, peek


class Embeds(Section[Embed, EmbedSpec]):
    key = "embeds"
    noun = "embed"
    order = 75
    model = Embed
    spec = EmbedSpec
    references = {"agent": "agents", "groups": "groups", "anonymous_groups": "groups"}

    def describe(self, row: Embed) -> Entry:
        return embeds.describe(row)

    def save(self, spec: EmbedSpec, author: Author) -> Embed:
        return embeds.save(spec=spec, from_web=author.from_web, actor=author.actor)

    def secrets(self, row: Embed) -> dict[str, str]:
        return embeds.stored_secrets(row)

    def check(self, row: Embed) -> Iterator[Problem]:
        if shared := row.visitors.groups.filter(audiences=row.customers).first():
            message = f"Anyone at all would have the tools of {shared.name}. Give visitors a group of their own."
            yield Problem(("anonymous_groups",), message)

    def warnings(self, row: Embed) -> Iterator[str]:
        spec, name = embeds.Site(row).spec, f"The embed {row.name}"
        users = {group.name for group in access.granted_groups("use_agent", row.agent)}
        if spec.secret and users.isdisjoint(spec.groups):
            yield f"{name} has no group that may use the agent {spec.agent}, so its customers cannot chat."
        if spec.anonymous_groups and users.isdisjoint(spec.anonymous_groups):
            yield f"{name} has no anonymous group that may use the agent {spec.agent}, so visitors cannot chat."
        if not (spec.secret or spec.anonymous_groups):
            yield f"{name} has no secret, so nobody can sign in to it."
        if not spec.origins:
            yield f"{name} lists no origin, so no site can show it."
        for secret in (spec.secret, spec.previous_secret):
            if isinstance(secret, FromEnvironment) and 0 < len(peek(secret)) < SHORTEST_SECRET:
                yield f"{name} ignores {secret.env}, which is so short that it could be guessed."
        for group in row.customers.groups.union(row.visitors.groups.all()).order_by("name"):
            if group.user_set.exists():
                yield f"{name} gives people outside the company what {group.name} has, and that group holds staff."
            for tool in access.granted_to_group(group, "use_tool", row.agent.tools.select_related("connector")):
                if is_personal(tool.connector):
                    yield f"{name} gives its people {tool.name}, which needs a personal account that they cannot have."
        yield from open_evidence.of_embed(row)

    def delete(self, row: Embed, author: Author) -> None:
        embeds.delete(row)
        # Nothing of theirs can be sent from here on. A preview, which is rolled back, is spared the cancelling.
        transaction.on_commit(partial(customers.end_all_of, row, actor=author.actor))


section = Embeds()

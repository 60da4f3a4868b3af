from collections.abc import Iterable

from agentdesk.core.encryption import decrypt
from agentdesk.core.expressions import suggest
from agentdesk.planning.models import ModelConfig
from agentdesk.planning.providers import configs
from agentdesk.planning.providers.specs import ModelSpec
from agentdesk.workspace.changes import Entry
from agentdesk.workspace.problems import Problem
from agentdesk.workspace.section import Author, Section


class Models(Section[ModelConfig, ModelSpec]):
    key = "models"
    noun = "model"
    order = 60
    model = ModelConfig
    spec = ModelSpec

    def describe(self, row: ModelConfig) -> Entry:
        return configs.describe(row)

    def inherited(self, saved: Entry, given: Entry) -> Entry:
        """One provider's key and address never pass to another."""
        return saved if str(given.get("provider", saved["provider"])).lower() == saved["provider"] else {}

    def check_addresses(self, spec: ModelSpec) -> None:
        configs.check_address(spec)

    def save(self, spec: ModelSpec, author: Author) -> ModelConfig:
        return configs.save(spec=spec, from_web=author.from_web)

    def secrets(self, row: ModelConfig) -> str:
        return str(decrypt(row.api_key)) if row.api_key else ""

    def check(self, row: ModelConfig) -> Iterable[Problem]:
        """`fallback` is not among the references, so that it may name a model further down the file."""
        if (fallback := row.definition.get("fallback")) and self.find(fallback) is None:
            yield Problem(("fallback",), f"There is no model `{fallback}`. {suggest(fallback, self.names())}".strip())
        chain = configs.chain(row.name)
        if chain[-1].definition.get("fallback") == row.name:
            names = " → ".join(each.name for each in (*chain, row))
            yield Problem(("fallback",), f"The fallbacks go round in a circle: {names}.")


section = Models()

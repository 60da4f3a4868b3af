"""Keeping a model's spec in its row, with the key apart and encrypted."""

from typing import Any

from pydantic import SecretStr

from agentdesk.core import snapshot
from agentdesk.core.encryption import decrypt, encrypt
from agentdesk.core.errors import InvalidInput
from agentdesk.planning.models import ModelConfig
from agentdesk.planning.providers.specs import ADDRESSES, ModelSpec
from connectors.outbound.addresses import check_url, same_origin
from connectors.specs.values import FromEnvironment, Stored, peek


def describe(row: ModelConfig) -> dict[str, Any]:
    return {"name": row.name, **({"title": row.title} if row.title else {}), **row.definition}


def load(row: ModelConfig) -> ModelSpec:
    return ModelSpec.model_validate({**describe(row), **({"api_key": decrypt(row.api_key)} if row.api_key else {})})


def address(spec: ModelSpec) -> str:
    return ADDRESSES[spec.provider] if spec.base_url is None else peek(spec.base_url)


def check_address(spec: ModelSpec) -> None:
    """Refuse a new address that is internal. This looks names up, so call it outside any transaction."""
    known = ModelConfig.objects.filter(name=spec.name).first()
    if isinstance(spec.base_url, str) and _moves(ModelSpec.model_validate(describe(known)) if known else None, spec):
        try:
            check_url(spec.base_url, trusted=False)
        except InvalidInput as error:
            raise _refusal("base_url", str(error)) from None


def save(*, spec: ModelSpec, from_web: bool) -> ModelConfig:
    known = ModelConfig.objects.select_for_update().filter(name=spec.name).first()
    before = ModelSpec.model_validate(describe(known)) if known else None
    moves = _moves(before, spec)
    if from_web:
        _check_web_limits(spec, before, moves)
    row = known or ModelConfig(name=spec.name)
    row.from_web = from_web if moves else row.from_web
    row.title = spec.title
    row.definition = spec.model_dump(mode="json", exclude={"name", "title"}, exclude_defaults=True)
    if isinstance(spec.api_key, SecretStr):
        row.api_key, row.definition["api_key"] = encrypt(spec.api_key.get_secret_value()), {"stored": True}
    elif not isinstance(spec.api_key, Stored):
        row.api_key = ""
    elif not row.api_key:
        raise _refusal("api_key", f"{spec.name} has no saved key. Give it, or name it with {{env: NAME}}.")
    row.save()
    return row


def as_typed(spec: ModelSpec) -> tuple[ModelSpec, bool]:
    """What saving from a browser would give, with its key, and whether its address would be trusted."""
    known = ModelConfig.objects.filter(name=spec.name).first()
    before = ModelSpec.model_validate(describe(known)) if known else None
    moves = _moves(before, spec)
    _check_web_limits(spec, before, moves)
    if known and isinstance(spec.api_key, Stored):
        spec = spec.model_copy(update={"api_key": load(known).api_key})
    return spec, known is not None and not (moves or known.from_web)


def _moves(before: ModelSpec | None, spec: ModelSpec) -> bool:
    return before is None or not (_place(before) == _place(spec) or same_origin(address(before), address(spec)))


def _place(spec: ModelSpec) -> Any:
    return spec.base_url or ADDRESSES[spec.provider]


def _check_web_limits(spec: ModelSpec, before: ModelSpec | None, moves: bool) -> None:
    """An admin in a browser can neither read the server's variables nor send a saved key somewhere new."""
    for key in ("base_url", "api_key"):
        value = getattr(spec, key)
        if isinstance(value, FromEnvironment) and (moves or value != getattr(before, key, None)):
            raise _refusal(key, "Only a workspace file that the operator applies can name an environment variable.")
    if moves and before and isinstance(spec.api_key, Stored):
        raise _refusal("api_key", "The address changed, so enter the key again.")


def _refusal(key: str, message: str) -> InvalidInput:
    return InvalidInput(message, fields={key: message})


def chain(name: str) -> list[ModelConfig]:
    """The model of that name, then its fallbacks."""
    rows: list[ModelConfig] = []
    while name and (row := named(name)) and row not in rows:
        rows.append(row)
        name = row.definition.get("fallback", "")
    return rows


@snapshot.kept
def named(name: str) -> ModelConfig | None:
    return ModelConfig.objects.filter(name=name).first()

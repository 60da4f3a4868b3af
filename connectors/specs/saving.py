"""Keeping a connector's spec in its row, with the secrets apart and encrypted."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from django.db import transaction
from pydantic import SecretStr

from agentdesk.core import snapshot
from agentdesk.core.audit import events
from agentdesk.core.encryption import decrypt, encrypt
from agentdesk.core.errors import Conflict, InvalidInput
from agentdesk.core.models import User
from agentdesk.core.twins import Twins
from connectors.models import Connector, Health
from connectors.outbound.addresses import check_host, check_url, origin, parse_url, same_origin
from connectors.specs.kinds import AnyConnector, BaseConnector, EmailConnector, parse_connector
from connectors.specs.values import peek

STORED = {"stored": True}

_URLS = ("base_url", "url", "openapi_url", "auth.client_credentials.token_url", "auth.oauth.token_url")
_PROGRAM = ("command", "args", "environment")


def describe_connector(connector: Connector) -> dict[str, Any]:
    """Its spec as plain data. A saved secret reads `{stored: true}`, which keeps it when it is saved again."""
    timeout = float(connector.timeout_seconds)
    title = {"title": connector.title} if connector.title else {}
    described = {"name": connector.name, **title, "kind": connector.kind, **connector.settings}
    if timeout != BaseConnector.model_fields["timeout_seconds"].default:
        described["timeout_seconds"] = int(timeout) if timeout.is_integer() else timeout
    return described


@snapshot.derived
def load_spec(connector: Connector) -> AnyConnector:
    """Its spec with the saved secrets back in place."""
    return _load(json.dumps(describe_connector(connector)), connector.secrets)


@lru_cache(maxsize=256)
def _load(described: str, ciphertext: str) -> AnyConnector:
    secrets = decrypt(ciphertext) if ciphertext else {}
    return parse_connector(_replace(json.loads(described), lambda path, value: secrets.get(path, value)))


def differs(connector: Connector, spec: AnyConnector) -> bool:
    """Whether saving would change anything, a secret included."""
    saved = _secrets(connector)
    wanted = (spec.title, spec.kind, spec.timeout_seconds, *_split(spec, saved))
    return wanted != (connector.title, connector.kind, connector.timeout_seconds, connector.settings, saved)


def check_addresses(spec: AnyConnector) -> None:
    """Refuse a new address that is internal. This looks names up, so call it outside any transaction."""
    if not _moves(Connector.objects.filter(name=spec.name).first(), spec):
        return
    for path, url in _urls(_dump(spec)).items():
        try:
            if isinstance(url, str):
                check_url(url, trusted=False)
        except InvalidInput as error:
            raise InvalidInput(str(error), fields={path: str(error)}) from None
    if isinstance(spec, EmailConnector) and isinstance(spec.host, str):
        check_host(spec.host, spec.port, trusted=False)


@transaction.atomic
def store_connector(*, spec: AnyConnector, actor: User | None, from_web: bool) -> Connector:
    """Create or update the connector of that name. Every call checks the address again, whatever was stored."""
    known = Connector.objects.select_for_update(no_key=True).filter(name=spec.name).first()
    if known is None:
        Twins("connector", Connector.objects.values_list("name", flat=True)).add(spec.name)
    if known and not differs(known, spec):
        return known
    saved = _secrets(known)
    settings, secrets = _split(spec, saved)
    moves = _moves(known, spec)
    if known and known.kind != spec.kind and known.tools.exists():
        raise InvalidInput(f"{spec.name} has tools, so its kind cannot change.", fields={"kind": "It has tools."})
    if from_web:
        _check_web_limits(spec, known, moves)
    before = describe_connector(known) if known else None
    connector = known or Connector(name=spec.name)
    if known and (moves or _sign_in(known.settings) != _sign_in(settings)):
        known.connections.all().delete()  # People's tokens must not follow the connector to another system.
    connector.from_web = from_web if moves else connector.from_web
    connector.kind, connector.settings, connector.timeout_seconds = spec.kind, settings, spec.timeout_seconds
    connector.title = spec.title
    connector.secrets = encrypt(secrets) if secrets else ""
    connector.health, connector.health_detail, connector.checked_at = Health.UNTESTED, "", None
    connector.save()
    changed = sorted(path for path in secrets if secrets[path] != saved.get(path))
    payload = {"name": spec.name, "before": before, "after": describe_connector(connector), "secrets_changed": changed}
    events.record("connector.saved", actor=actor, payload=payload, refs=[events.ref(connector)])
    return connector


@transaction.atomic
def delete_connector(*, connector: Connector, actor: User | None) -> None:
    if names := list(connector.tools.values_list("name", flat=True)[:5]):
        raise Conflict(
            f"{connector.name} still has tools, such as {', '.join(names)}. "
            "Delete them first, or give them another connector."
        )
    payload = {"name": connector.name, "before": describe_connector(connector), "after": None}
    events.record("connector.deleted", actor=actor, payload=payload, refs=[events.ref(connector)])
    connector.delete()


def _secrets(connector: Connector | None) -> dict[str, str]:
    return decrypt(connector.secrets) if connector and connector.secrets else {}


def _dump(spec: AnyConnector) -> dict[str, Any]:
    return spec.model_dump(exclude={"name", "title", "kind", "timeout_seconds"}, exclude_defaults=True)


def _split(spec: AnyConnector, saved: dict[str, str]) -> tuple[dict[str, Any], dict[str, str]]:
    secrets: dict[str, str] = {}

    def take(path: str, value: Any) -> Any:
        if isinstance(value, SecretStr):
            secrets[path] = value.get_secret_value()
        elif value == STORED:
            if path not in saved:
                message = f"{spec.name} has no saved secret for `{path}`. Give it, or name it with {{env: NAME}}."
                raise InvalidInput(message, fields={path: "Enter the secret."})
            secrets[path] = saved[path]
        return dict(STORED) if path in secrets else value

    return _replace(_dump(spec), take), secrets


def _is_reference(value: Any) -> bool:
    return isinstance(value, dict) and (value == STORED or (set(value) == {"env"} and isinstance(value["env"], str)))


def _replace(value: Any, change: Callable[[str, Any], Any], path: str = "") -> Any:
    if isinstance(value, dict) and not _is_reference(value):
        return {key: _replace(item, change, f"{path}.{key}".lstrip(".")) for key, item in value.items()}
    if isinstance(value, list):
        return [_replace(item, change, f"{path}.{index}") for index, item in enumerate(value)]
    return change(path, value)


def _leaves(settings: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    _replace(settings, found.setdefault)
    return found


def _urls(settings: dict[str, Any]) -> dict[str, Any]:
    return {path: value for path, value in _leaves(settings).items() if path in _URLS}


def _destinations(settings: dict[str, Any]) -> list[Any]:
    urls = {path: origin(parse_url(url)) if isinstance(url, str) else url for path, url in _urls(settings).items()}
    urls.pop("openapi_url", None)  # It is fetched without credentials unless it shares the base URL's origin.
    return [urls, *(settings.get(name) for name in ("host", "port", "security", *_PROGRAM))]


def _moves(known: Connector | None, spec: AnyConnector) -> bool:
    """Whether calls, and so credentials, would go somewhere else."""
    if known is None or known.kind != spec.kind:
        return True
    saved = _secrets(known)
    settings, secrets = _split(spec, saved)
    # A database's address is inside its secret.
    return _destinations(known.settings) != _destinations(settings) or saved.get("url") != secrets.get("url")


def _sign_in(settings: dict[str, Any]) -> tuple[list[str], Any]:
    return list(settings.get("auth", {})), _leaves(settings).get("auth.oauth.client_id")


def _check_web_limits(spec: AnyConnector, known: Connector | None, moves: bool) -> None:
    """An admin is not the operator: a form can run no program, and can send no secret that it did not bring."""
    before = _leaves(known.settings) if known else {}
    for path, value in _leaves(_dump(spec)).items():
        problem = ""
        if path.partition(".")[0] in _PROGRAM and (moves or isinstance(value, SecretStr)):
            problem = "Only the operator's workspace file can name or change a command to run."
        elif value == STORED and moves:
            problem = "The address changed, so enter the secret again."
        elif _is_reference(value) and (moves or value != before.get(path)):
            problem = "Only the operator's workspace file can name an environment variable, or send one elsewhere."
        elif path == "openapi_url" and value != before.get(path) and known and not (moves or known.from_web):
            problem = _outside_the_base(spec, value)
        if problem:
            raise InvalidInput(problem, fields={path: problem})


def _outside_the_base(spec: AnyConnector, url: str) -> str:
    """The operator's trust covers the connector's own origin, and no other that a form adds to it."""
    inside = same_origin(peek(getattr(spec, "base_url", None)), url)
    return "" if inside else "The description must be on the connector's own host."

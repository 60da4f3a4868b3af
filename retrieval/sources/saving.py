"""Saving a source's settings, with its secrets apart and encrypted."""

from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from pydantic import SecretStr

from agentdesk.core import audit
from agentdesk.core.encryption import decrypt, encrypt
from agentdesk.core.errors import InvalidInput
from agentdesk.core.models import User
from connectors.specs.values import Stored
from retrieval.documents import delete_documents
from retrieval.models import Collection, Source
from retrieval.sources.scheduling import request_sync
from retrieval.specs import AnySource, FolderSource, RecordsSource, source_specs

_STORED = {"stored": True}
_PLACES = ("path", "urls", "sitemap", "endpoint")


@transaction.atomic
def save_source(*, collection: Collection, spec: AnySource, actor: User | None, from_web: bool) -> Source:
    """Create or update the collection's source of that name, and sync it if anything changed."""
    known = collection.sources.select_for_update(no_key=True).filter(name=spec.name).first()
    before, saved = (describe_source(known), _secrets(known)) if known else (None, {})
    options, secrets = _split(spec, saved)
    source = known or Source(collection=collection, name=spec.name, due_at=timezone.now())
    if known and (known.kind, known.every, known.options, saved) == (spec.kind, spec.every, options, secrets):
        return known
    moves = not known or any(known.options.get(place) != options.get(place) for place in _PLACES)
    if from_web:
        _check_web_limits(spec, options, source.options, moves)
        _check_borrowed_rights(spec, options, source.options, actor)
    if known and {**known.options, "webhook_secret": None} != {**options, "webhook_secret": None}:
        known.documents.update(marker="")  # The same marker may now stand for another file.
    source.from_web = from_web if moves else source.from_web
    source.kind, source.every, source.options = spec.kind, spec.every, options
    source.secrets = encrypt(secrets) if secrets else ""
    source.save()
    request_sync(source)
    payload = {"collection": collection.name, "before": before, "after": describe_source(source)}
    audit.record("source.saved", actor=actor, payload=payload, refs=[audit.ref(source), audit.ref(collection)])
    return source


@transaction.atomic
def delete_source(*, source: Source, actor: User | None) -> None:
    """Its documents leave search with it, since nothing would keep them current."""
    delete_documents(documents=source.documents.all(), actor=actor)
    payload = {"collection": source.collection.name, "before": describe_source(source), "after": None}
    audit.record("source.deleted", actor=actor, payload=payload, refs=[audit.ref(source), audit.ref(source.collection)])
    source.delete()


def describe_source(source: Source) -> dict[str, Any]:
    return {"name": source.name, "kind": source.kind, "every": source.every, **dict(sorted(source.options.items()))}


def spec_of(source: Source) -> AnySource:
    """The source's settings with its secrets in place."""
    return source_specs.validate_python(describe_source(source) | _secrets(source))


def check_folder(path: str) -> None:
    """An admin is not the operator, and must not be able to index the server's own files."""
    folder = Path(path).expanduser().resolve()
    if not any(folder.is_relative_to(Path(root).expanduser().resolve()) for root in settings.SOURCE_FOLDERS):
        problem = "A form can name only folders that the operator lists in AGENTDESK_SOURCE_FOLDERS."
        raise InvalidInput(problem, fields={"path": problem})


def _secrets(source: Source) -> dict[str, str]:
    return dict(decrypt(source.secrets)) if source.secrets else {}


def _split(spec: AnySource, saved: dict[str, str]) -> tuple[dict[str, Any], dict[str, str]]:
    options = spec.model_dump(mode="json", exclude={"name", "kind", "every"}, exclude_defaults=True)
    secrets = {}
    for key, value in spec:
        if isinstance(value, Stored) and key not in saved:
            problem = f"{spec.name} has no saved secret for `{key}`. Give it, or name it with {{env: NAME}}."
            raise InvalidInput(problem, fields={key: "Enter the secret."})
        if isinstance(value, SecretStr | Stored):
            secrets[key] = value.get_secret_value() if isinstance(value, SecretStr) else saved[key]
            options[key] = _STORED
    return options, secrets


def _check_web_limits(spec: AnySource, options: dict[str, Any], before: dict[str, Any], moves: bool) -> None:
    if isinstance(spec, FolderSource) and moves:
        check_folder(spec.path)
    for key, value in options.items():
        from_environment = any(
            isinstance(item, dict) and "env" in item for item in (value if key == "urls" else [value])
        )
        sent_elsewhere = moves and key != "webhook_secret"
        if from_environment and key != "arguments" and (sent_elsewhere or value != before.get(key)):
            problem = "Only the operator's workspace file can name an environment variable, or send one elsewhere."
            raise InvalidInput(problem, fields={key: problem})
        if sent_elsewhere and isinstance(getattr(spec, key), Stored):
            problem = "The address changed, so enter the secret again."
            raise InvalidInput(problem, fields={key: problem})


def _check_borrowed_rights(
    spec: AnySource, options: dict[str, Any], before: dict[str, Any], actor: User | None
) -> None:
    """Being an admin gives no tool, so an admin cannot read as someone else by indexing the result."""
    changed = any(
        options.get(key) != before.get(key) for key in options.keys() | before.keys() if key != "webhook_secret"
    )
    if isinstance(spec, RecordsSource) and changed and spec.user != getattr(actor, "username", None):
        raise InvalidInput(f"Only {spec.user}, or the operator's workspace file, can say what is read as {spec.user}.")

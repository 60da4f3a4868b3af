"""Documents that a source no longer lists. Many at once look like a disk that is not mounted, so a person decides."""

from collections.abc import Collection
from pathlib import Path, PurePosixPath

from django.db import transaction

from agentdesk.core.models import User
from retrieval.documents import delete_documents
from retrieval.models import Source
from retrieval.sources.scheduling import request_sync

MISSING = "Its source no longer lists it. It is kept until it comes back or an admin removes it."
_MANY = 5
_LARGE_SHARE = 1 / 4


def in_doubt(source: Source, gone: Collection[str], *, known: int) -> list[str]:
    """Those that should not leave search unasked. A list of live records is expected to turn over."""
    if source.kind == "records":
        return []
    documents = source.documents.filter(deleted_at=None).exclude(current=None)
    still_held = documents.exclude(name__in=gone).values("current__content_hash")
    lost = dict(
        documents.filter(name__in=gone).exclude(current__content_hash__in=still_held).values_list("name", "problem")
    )
    if len(lost) >= max(_MANY, known * _LARGE_SHARE):
        return list(lost)
    unmounted = _under_empty_folders(Path(source.options["path"]).expanduser(), lost) if source.kind == "folder" else []
    return [name for name, problem in lost.items() if problem == MISSING or name in unmounted]


@transaction.atomic
def remove_missing(*, source: Source, actor: User | None) -> None:
    delete_documents(documents=source.documents.filter(problem=MISSING), actor=actor)
    request_sync(source)


def _under_empty_folders(root: Path, names: Collection[str]) -> list[str]:
    """An unmounted disk leaves an empty folder. So does deleting a folder's only file, which is let through."""
    folders = {folder for name in names for folder in PurePosixPath(name).parents}
    empty = [folder for folder in folders if (root / folder).is_dir() and not any((root / folder).iterdir())]
    held = ([name for name in names if PurePosixPath(name).is_relative_to(folder)] for folder in empty)
    return [name for inside in held if len(inside) > 1 for name in inside]

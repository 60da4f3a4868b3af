"""Files on this machine, as input for ingestion."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from agentdesk.core.errors import InvalidInput
from retrieval.ingestion import Incoming
from retrieval.parsing import Unreadable, check_size
from retrieval.parsing.formats import PARSER_OF, suffix_of


def is_litter(name: str) -> bool:
    """Hidden files, and what editors and archivers leave beside documents."""
    return any(part.startswith((".", "~$")) or part == "__MACOSX" for part in PurePosixPath(name).parts)


def is_document(name: str) -> bool:
    return bool(suffix_of(name)) and suffix_of(name) in PARSER_OF and not is_litter(name)


def files_in(folder: Path, *, gaps: list[str] | None = None) -> Iterator[Incoming]:
    """Every file under a folder, named relative to it. Links that lead out of it are not followed.

    A part that cannot be read is refused, unless there is a list of `gaps` to note it in.
    """
    root = folder.resolve()

    def unreadable(error: OSError) -> None:
        problem = f"The folder {error.filename} cannot be read: {error.strerror}."
        if gaps is None or error.filename == str(root):
            raise InvalidInput(problem)
        gaps.append(problem)

    for parent, folders, names in os.walk(root, onerror=unreadable):
        folders[:] = sorted(name for name in folders if not is_litter(name))
        try:
            paths = [Path(parent, name) for name in sorted(names) if not is_litter(name)]
            present = [path for path in paths if path.exists() and path.resolve().is_relative_to(root)]
        except OSError as error:  # Its names can be listed, and nothing in it can be reached.
            unreadable(OSError(error.errno, error.strerror, parent))
        else:
            yield from (local_file(path, path.relative_to(root).as_posix()) for path in present)


def local_file(path: Path, name: str) -> Incoming:
    def read() -> bytes:
        try:
            if not stat.S_ISREG((found := path.stat()).st_mode):
                raise Unreadable("It is not an ordinary file.")
            check_size(found.st_size)
            return path.read_bytes()
        except OSError as error:
            raise Unreadable(f"It cannot be opened: {error.strerror}.") from error

    try:
        found = path.stat()
    except OSError:
        return Incoming(name, read)
    # The time of the last status change also moves when a copy keeps the old modification time.
    return Incoming(name, read, marker=f"{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}")

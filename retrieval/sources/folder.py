"""A folder on the workers' machine."""

from collections.abc import Iterator
from pathlib import Path

from retrieval.files import files_in
from retrieval.ingestion import Incoming
from retrieval.sources.listing import Listing
from retrieval.sources.saving import check_folder
from retrieval.specs import FolderSource


def list_folder(spec: FolderSource, listing: Listing) -> Iterator[Incoming]:
    if not listing.trusted:
        check_folder(spec.path)
    return (file for file in files_in(Path(spec.path).expanduser(), gaps=listing.gaps) if listing.takes(file.name))

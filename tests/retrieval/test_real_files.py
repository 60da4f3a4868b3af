import json

import pytest

from retrieval.files import local_file
from retrieval.ingestion import ingest
from retrieval.outcomes import Result


@pytest.mark.integration
def test_every_phrase_of_the_manifest_is_found_and_the_scan_is_reported(shared_data, policies, find):
    folder = shared_data / "documents"
    manifest = {entry["file"]: entry["must_contain"] for entry in json.loads((folder / "manifest.json").read_text())}
    files = [local_file(folder / name, name) for name in manifest]
    failed = {
        each.name: each.problem
        for each in ingest(collection=policies, files=files, actor=None)
        if each.result is not Result.ADDED
    }
    assert list(failed) == [name for name, phrases in manifest.items() if not phrases]
    assert all("scan" in problem for problem in failed.values())

    def is_found(name, phrase):
        results = find(phrase, limit=5)
        return results.sufficient and any(
            hit.document == name and phrase in hit.text_with_context for hit in results.hits
        )

    assert [
        (name, phrase) for name, phrases in manifest.items() for phrase in phrases if not is_found(name, phrase)
    ] == []

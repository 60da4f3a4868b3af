import json

import pytest

from retrieval.files import local_file
from retrieval.ingestion import ingest
from retrieval.outcomes import Result

SCAN = "markitdown/MEDRPT-2024-PAT-3847_medical_report_scan.pdf"
# Model-labelled, from the pages as they look.
MORE = {
    SCAN: ["Jonathan Michael Harrison", "Test: Creatinine | Result: 1.1 mg/dL", "Start Atorvastatin 20mg once daily"],
    "markitdown/equations.docx": ["a/λ=m/sinθ"],
    "markitdown/movie-theater-booking-2024.pdf": [
        "Primary Contact: Sarah Johnson",
        "Title: Winter Wonderland | Showtime: 4:30 PM | Days: Daily | Type: MT | Rate: $150 | Revenue: $3,600",
    ],
    "pdfplumber/nics-background-checks-2015-11.pdf": [
        "State / Territory: Kentucky | Permit: 264,140 | Handgun: 12,155",
        "Redemption Handgun: 5,748 | Redemption Long Gun: 5,331",
    ],
    "unstructured/fake-email-attachment.msg": ["Hey this is a fake attachment!"],
    "unstructured/fake-email-utf-16.eml": ["Roses are red"],
    "unstructured/rotated-page-90.pdf": ["Second line of text here"],
    "unstructured/simple.doc": ["This is my third thought."],
}


@pytest.mark.integration
def test_every_real_file_is_read_and_found_by_its_phrases(shared_data, policies, find):
    folder = shared_data / "documents"
    manifest = {entry["file"]: entry["must_contain"] for entry in json.loads((folder / "manifest.json").read_text())}
    manifest |= MORE
    outcomes = ingest(collection=policies, files=[local_file(folder / name, name) for name in manifest], actor=None)
    assert {each.name: each.result for each in outcomes} == dict.fromkeys(manifest, Result.ADDED)

    def is_found(name, phrase):
        results = find(phrase, limit=5)
        return results.sufficient and any(
            hit.document == name and phrase in hit.text_with_context and (hit.ocr or name != SCAN)
            for hit in results.hits
        )

    assert [
        (name, phrase) for name, phrases in manifest.items() for phrase in phrases if not is_found(name, phrase)
    ] == []

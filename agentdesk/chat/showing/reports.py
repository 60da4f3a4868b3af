"""A composed text as a file to download."""

import csv
import io
import re
from pathlib import PureWindowsPath

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from agentdesk.chat.models import Step

_TYPES = {".md": "text/markdown", ".txt": "text/plain", ".csv": "text/csv", ".json": "application/json"}
_FORMULA = re.compile(r"(?![-+]?\d+(?:\.\d+)?$)\s*[=+\-@]")


def download(step: Step) -> HttpResponse:
    """A model may have chosen the name, so the file is only ever of a type that holds plain text."""
    path = PureWindowsPath(" ".join(step.filled["filename"].split()))
    suffix = path.suffix.lower() if path.suffix.lower() in _TYPES else ".md"
    disposition = content_disposition_header(True, f"{path.stem[:100] or 'report'}{suffix}") or "attachment"
    text = _without_formulas(step.value) if suffix == ".csv" else step.value
    headers = {"Content-Disposition": disposition, "X-Content-Type-Options": "nosniff"}
    return HttpResponse(text, content_type=f"{_TYPES[suffix]}; charset=utf-8", headers=headers)


def _without_formulas(text: str) -> str:
    output = io.StringIO()
    rows = csv.reader(io.StringIO(text, newline=""))
    csv.writer(output).writerows([f"'{cell}" if _FORMULA.match(cell) else cell for cell in row] for row in rows)
    return output.getvalue()

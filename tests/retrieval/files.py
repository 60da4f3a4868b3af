"""Small files of each kind, made in memory."""

import io
from pathlib import Path

SAMPLES = Path(__file__).with_name("samples")


def saved(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def text(x, y, words, size=10):
    return f"BT /F1 {size} Tf {x} {y} Td ({words}) Tj ET"


def pdf(*pages, trailer="", annotations=(), letters=""):
    """Each page is a list of drawing commands. `letters` is a range of codes, and what the font claims they are."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    after = 4 + 2 * len(pages)
    added = " ".join(f"{after + number} 0 R" for number in range(len(annotations)))
    claims = f"/ToUnicode {after + len(annotations)} 0 R" if letters else ""
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {f'/AcroForm << /Fields [{added}] >>' if added else ''} >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 612 792] >>",
        f"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica {claims} >>",
    ]
    for commands in map("\n".join, pages):
        parts = f"/Resources << /Font << /F1 3 0 R >> >> /Contents {len(objects) + 2} 0 R /Annots [{added}]"
        objects += [f"<< /Type /Page /Parent 2 0 R {parts} >>", _stream(commands)]
    objects += [f"<< /Type /Annot {annotation} >>" for annotation in annotations]
    objects += [_stream(f"1 beginbfrange {letters} endbfrange")] if letters else []
    body, index = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    ending = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {trailer} >>"
    return f"{body}{index}{ending}\nstartxref\n{len(body)}\n%%EOF".encode()


def _stream(content):
    return f"<< /Length {len(content)} >>\nstream\n{content}\nendstream"

"""PDF. PDFium says what each page draws, OCR reads what it holds only as pixels, and `layout` puts it in order."""

import time

import pypdfium2
import pypdfium2.raw as pdfium

from retrieval.parsing import progress
from retrieval.parsing.blocks import NEEDS_PASSWORD, Parsed, Unreadable
from retrieval.parsing.layout.writing import Page, write
from retrieval.parsing.pdf.page import Memory, PageReader
from retrieval.parsing.pictures import Losses, refuse_if_unread


def parse(content: bytes) -> Parsed:
    document, parsed, losses, memory = _opened(content), Parsed(), Losses(), Memory()
    pages, readers, count, told = [], [], len(document), time.monotonic()
    for number in range(1, count + 1):
        if time.monotonic() > told + 1:
            progress.report(f"Reading page {number} of {count}")
            told = time.monotonic()
        if progress.is_late():
            losses.note("The time for reading a file ran out, so the text{} was not read.", number)
            continue
        try:
            reader = PageReader(document, number, losses, memory)
            pages.append(Page(number, reader.read_text()))
            readers += [(reader, pages[-1])] if reader.pictures else []
        except MemoryError:
            raise
        except Exception:  # One odd page must not cost the others.
            losses.note("The text{} is damaged or too unusual, and was not read.", number)
    # OCR is slow, so it comes last: if time runs out, no page with text of its own is lost.
    for reader, page in readers:
        progress.report(f"Reading page {page.number} of {count} with OCR")
        reader.add_pictures(page.items)
    write(parsed, pages)
    if names := [document.get_attachment(index).get_name() for index in range(document.count_attachments())]:
        parsed.warnings.append(f"The files that are attached to it were left out: {', '.join(names)}.")
    if document.get_formtype() == pdfium.FORMTYPE_XFA_FULL:
        parsed.warnings.append("It is an XFA form, whose fields cannot be read. Print it to a PDF, and add that.")
    parsed.warnings += losses.warnings
    refuse_if_unread(parsed, losses)
    return parsed


def _opened(content: bytes) -> pypdfium2.PdfDocument:
    try:
        document = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise Unreadable(NEEDS_PASSWORD) from error
        raise
    document.init_forms()
    return document

"""What people added to a PDF page: the values of its form, typed remarks, and lines through its text."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pypdfium2.raw as pdfium

from retrieval.parsing.blocks import squeeze
from retrieval.parsing.layout.sheet import Box

_TICKED = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_CHOSEN = (pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX)
_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW


@dataclass
class Annotations:
    values: list[tuple[str, Box]] = field(default_factory=list)
    struck: list[Box] = field(default_factory=list)
    has_comments: bool = False


def annotations_of(page: Any) -> Annotations:
    found = Annotations()
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        if annotation := pdfium.FPDFPage_GetAnnot(page, index):
            if not pdfium.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
                _add(found, annotation, page.formenv)
            pdfium.FPDFPage_CloseAnnot(annotation)
    return found


def _add(found: Annotations, annotation: Any, form: Any) -> None:
    kind, rect = pdfium.FPDFAnnot_GetSubtype(annotation), pdfium.FS_RECTF()
    pdfium.FPDFAnnot_GetRect(annotation, rect)
    box = Box.around(
        [Box(rect.left, -rect.top, rect.left, -rect.top), Box(rect.right, -rect.bottom, rect.right, -rect.bottom)]
    )
    contents = _text(partial(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents"))
    if kind in (pdfium.FPDF_ANNOT_WIDGET, pdfium.FPDF_ANNOT_FREETEXT):
        if value := _value(form, annotation) if kind == pdfium.FPDF_ANNOT_WIDGET else contents:
            found.values.append((value, box))
    elif kind == pdfium.FPDF_ANNOT_STRIKEOUT:
        quad = pdfium.FS_QUADPOINTSF()
        for index in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation)):
            pdfium.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
            corners = (quad.x1, quad.y1), (quad.x2, quad.y2), (quad.x3, quad.y3), (quad.x4, quad.y4)
            found.struck.append(Box.around(Box(x, -y, x, -y) for x, y in corners))
    elif kind not in (pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP):
        found.has_comments |= bool(contents) or kind in (pdfium.FPDF_ANNOT_STAMP, pdfium.FPDF_ANNOT_FILEATTACHMENT)


def _value(form: Any, widget: Any) -> str:
    if not form:  # Merging files often loses the list of fields, and keeps their values.
        return _text(partial(pdfium.FPDFAnnot_GetStringValue, widget, b"V"))
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, widget)
    if kind in _TICKED:
        return "☒" if pdfium.FPDFAnnot_IsChecked(form, widget) else "☐"
    if pdfium.FPDFAnnot_GetFormFieldFlags(form, widget) & pdfium.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    options = range(pdfium.FPDFAnnot_GetOptionCount(form, widget) if kind in _CHOSEN else 0)
    chosen = [index for index in options if pdfium.FPDFAnnot_IsOptionSelected(form, widget, index)]
    labels = [_text(partial(pdfium.FPDFAnnot_GetOptionLabel, form, widget, index)) for index in chosen]
    return ", ".join(labels) or _text(partial(pdfium.FPDFAnnot_GetFormFieldValue, form, widget))


def _text(read: Callable[[Any, int], int]) -> str:
    buffer = ctypes.create_string_buffer(read(None, 0))
    read(ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), len(buffer))
    return squeeze(buffer.raw.decode("utf-16-le", "replace"))

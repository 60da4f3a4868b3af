from collections.abc import Sequence
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agentdesk.admin.pages import page_for
from agentdesk.core import snapshot
from agentdesk.core.pages import admins_only
from agentdesk.core.paging import Page
from agentdesk.core.values import clean_text
from agentdesk.workspace.entries import entry_of
from connectors.models.names import Titled


def searched(request: HttpRequest, rows: QuerySet[Any], columns: Sequence[str]) -> QuerySet[Any]:
    for word in clean_text(request.GET.get("q", "")).split():
        rows = rows.filter(Q(*((f"{column}__icontains", word) for column in columns), _connector=Q.OR))
    return rows


def searched_page(request: HttpRequest, rows: QuerySet[Any], columns: Sequence[str]) -> Page[Any]:
    return Page(request, searched(request, rows, columns))


@admins_only
@snapshot.pinned()
def listing(request: HttpRequest, key: str) -> HttpResponse:
    kind = page_for(key)
    titles = ["title"] if issubclass(kind.section.model, Titled) else []
    page = searched_page(request, kind.rows(), [kind.section.identity, *titles, *kind.searched])
    lines = []
    for row in page:
        entry = entry_of(kind.section, row)
        lines.append(
            {
                "row": row,
                "name": kind.section.name_of(row),
                "url": kind.front_of(row),
                "badges": kind.badges(row, entry),
                "cells": zip(kind.headings, kind.cells(row, entry), strict=True),
                "warnings": list(kind.section.warnings(row)),
            }
        )
    return render(request, "admin/list.html", {"kind": kind, "page": page, "lines": lines})

"""What opens beside the chat: an answer's source, or an attached file. Each is also a page of its own."""

from pathlib import PurePath
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_GET

from agentdesk.chat import handover
from agentdesk.chat.models import Attachment, Conversation
from agentdesk.chat.showing import excerpts
from agentdesk.chat.showing.quoted import Quoted, quoted_in
from agentdesk.chat.showing.sources import sources_of
from agentdesk.core.errors import NotFound
from agentdesk.core.pages import viewer
from agentdesk.core.sentences import say
from agentdesk.planning.guided.attached import remarks_and_body
from agentdesk.runs.turns import turns_of
from retrieval.models import Passage

# None of these can hold a script. Every other file is served as bytes of no known type.
_PICTURES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
}


@require_GET
def source(request: HttpRequest, pk: UUID, step_id: int, number: int) -> HttpResponse:
    conversation = handover.readable(user=viewer(request), conversation_id=pk)
    turns = turns_of(viewer(request), conversation, list(conversation.runs.filter(steps=step_id)))
    answers = [(turn, answer) for turn in turns for answer in turn.answers if answer.step.pk == step_id]
    found = [(answer, each) for turn, answer in answers for each in sources_of(turn, answer) if each.number == number]
    if not found:
        raise NotFound(say("problem.no_such_source"))
    [(answer, opened)] = found
    if opened.file:
        quoted = quoted_in(remarks_and_body(opened.file.text)[1], answer.text, number)
        return _file(request, conversation, opened.file, quoted)
    assert opened.citation is not None
    shown = opened.citation.shown
    quoted = quoted_in(shown.text, answer.text, number)
    cited = Passage.objects.select_related("version").get(pk=shown.passage_id)
    context = {
        "citation": opened.citation,
        "shown": shown,
        "title": shown.title,
        "document_id": cited.version.document_id,
        "quoted": quoted,
        "excerpts": excerpts.around(cited, quoted.spans),
    }
    if viewer(request).is_customer:
        return render(request, "chat/embedded/source.html", context)
    return _draw(request, "passage", context)


@require_GET
def attachment(request: HttpRequest, pk: UUID, file_id: int) -> HttpResponse:
    conversation = handover.readable(user=viewer(request), conversation_id=pk)
    return _file(request, conversation, _attached(conversation, file_id), Quoted([]))


@require_GET
def original(request: HttpRequest, pk: UUID, file_id: int) -> HttpResponse:
    """Only ever a download, so that a page or a drawing that someone attached cannot run here."""
    file = _attached(handover.readable(user=viewer(request), conversation_id=pk), file_id)
    if file.content is None:
        raise NotFound("Only the text of this file was kept.")
    headers = {
        "Content-Disposition": content_disposition_header(True, " ".join(file.name.split())) or "attachment",
        "Content-Security-Policy": "default-src 'none'; sandbox",
        "X-Content-Type-Options": "nosniff",
    }
    return HttpResponse(file.content, content_type=_picture_type(file) or "application/octet-stream", headers=headers)


def _attached(conversation: Conversation, file_id: int) -> Attachment:
    if (file := next((each for each in conversation.files if each.pk == file_id), None)) is None:
        raise NotFound("There is no such file.")
    return file


def _picture_type(file: Attachment) -> str:
    return _PICTURES.get(PurePath(file.name).suffix.lower(), "")


def _file(request: HttpRequest, conversation: Conversation, file: Attachment, quoted: Quoted) -> HttpResponse:
    remarks, body = remarks_and_body(file.text)
    context = {
        "conversation": conversation,
        "file": file,
        "title": file.name,
        "remarks": remarks,
        "quoted": quoted,
        "lines": excerpts.marked_lines(body, quoted.spans),
        "is_kept": Attachment.objects.filter(pk=file.pk, content__isnull=False).exists(),
        "is_picture": bool(_picture_type(file)),
    }
    return _draw(request, "file", context)


def _draw(request: HttpRequest, kind: str, context: dict[str, Any]) -> HttpResponse:
    template = f"chat/sources/{kind}.html"
    if request.headers.get("HX-Request"):
        return render(request, template, {**context, "in_panel": True})
    return render(request, "chat/sources/page.html", {**context, "template": template})

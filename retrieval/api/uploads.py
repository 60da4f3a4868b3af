"""Adding and removing documents, for tokens with the admin scope."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from agentdesk.core.api.views import ApiView
from agentdesk.core.errors import InvalidInput, NotFound
from agentdesk.core.models import TokenScope
from retrieval.collections import collection_named
from retrieval.documents import delete_documents
from retrieval.ingestion import document_name
from retrieval.models import Upload
from retrieval.omissions import warnings_of_upload
from retrieval.restrictions import Readers
from retrieval.uploads import queue_uploads


class UploadRequest(serializers.Serializer[Any]):
    file = serializers.ListField(child=serializers.FileField(allow_empty_file=True), min_length=1)
    folder = serializers.CharField(default="", allow_blank=True, max_length=200, help_text="Put before each name.")
    read_by = serializers.ListField(
        child=serializers.CharField(allow_blank=True),
        required=False,
        help_text="Restrict the documents to these groups, and to people as `user:NAME`.",
    )


class UploadReply(serializers.ModelSerializer[Upload]):
    problem = serializers.SerializerMethodField(help_text="Why it failed or waits, any other remark, and the warnings.")
    warnings = serializers.SerializerMethodField(help_text="What was not read, if you sent the file or may read it.")

    class Meta:
        model = Upload
        fields = ["id", "name", "status", "progress", "problem", "warnings", "created_at"]

    def get_problem(self, upload: Upload) -> str:
        return " ".join([upload.problem, *self.get_warnings(upload)]).strip()

    def get_warnings(self, upload: Upload) -> list[str]:
        return warnings_of_upload(upload, self.context["viewer"])


class UploadsReply(serializers.Serializer[Any]):
    results = UploadReply(many=True)


class UploadsView(ApiView):
    scopes = (TokenScope.ADMIN,)
    parser_classes = [MultiPartParser]

    @extend_schema(request=UploadRequest, responses={201: UploadsReply}, summary="Queue files for indexing")
    def post(self, request: Request, collection: str) -> Response:
        found, body = collection_named(collection), self.read_body(UploadRequest)
        # A misspelt `read_by` must not leave a document open.
        if unknown := sorted(set(request.data) - {"file", "folder", "read_by"}):
            raise InvalidInput(f"An upload has no `{unknown[0]}`. It takes `file`, `folder` and `read_by`.")
        if "read_by" in request.query_params:
            raise InvalidInput("Send `read_by` in the body, beside the files.")
        readers = Readers.named(body["read_by"]) if "read_by" in body else None
        uploads = queue_uploads(
            collection=found, files=body["file"], folder=body["folder"], readers=readers, actor=self.caller
        )
        return Response(UploadsReply({"results": uploads}, context={"viewer": self.caller}).data, status=201)


class UploadView(ApiView):
    scopes = (TokenScope.ADMIN,)

    @extend_schema(responses=UploadReply, summary="What became of an uploaded file")
    def get(self, request: Request, pk: int) -> Response:
        upload = get_object_or_404(Upload.objects.defer("content"), pk=pk)
        return Response(UploadReply(upload, context={"viewer": self.caller}).data)


class DocumentView(ApiView):
    scopes = (TokenScope.ADMIN,)

    @extend_schema(responses={204: None}, summary="Take a document out of search")
    def delete(self, request: Request, collection: str, name: str) -> Response:
        documents = collection_named(collection).documents.filter(name=document_name(name))
        if not delete_documents(documents=documents, actor=self.caller):
            raise NotFound("There is no such document.")
        return Response(status=204)

"""POST search/."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentdesk.core.api.views import ApiView
from retrieval.collections import collection_named
from retrieval.gaps import note_gap
from retrieval.handing import note_handed_out
from retrieval.rights import readable_collections
from retrieval.search import LONGEST_QUERY, search


class SearchRequest(serializers.Serializer[Any]):
    query = serializers.CharField(max_length=LONGEST_QUERY)
    collections = serializers.ListField(child=serializers.CharField(), required=False, allow_null=True, max_length=100)
    limit = serializers.IntegerField(min_value=1, max_value=200, default=8)
    neighbours = serializers.IntegerField(min_value=0, max_value=3, default=0)


class SearchHit(serializers.Serializer[Any]):
    passage_id = serializers.IntegerField()
    collection = serializers.CharField()
    document = serializers.CharField()
    title = serializers.CharField()
    heading = serializers.CharField()
    page = serializers.IntegerField(allow_null=True)
    text = serializers.CharField()
    ocr = serializers.BooleanField(help_text="It was read from a scan, so check figures against the original.")
    partly_read = serializers.BooleanField(help_text="Parts of its document could not be read.")
    before = serializers.CharField()
    after = serializers.CharField()
    score = serializers.FloatField()
    checked_at = serializers.DateTimeField()


class SearchReply(serializers.Serializer[Any]):
    results = SearchHit(many=True, source="hits")
    sufficient = serializers.BooleanField()
    strength = serializers.FloatField()
    notes = serializers.ListField(child=serializers.CharField())


class SearchView(ApiView):
    @extend_schema(
        request=SearchRequest, responses=SearchReply, summary="Search the documents that the caller may read"
    )
    def post(self, request: Request) -> Response:
        body = self.read_body(SearchRequest)
        allowed = readable_collections(self.caller)
        if self.token.agent_id is not None:
            allowed = allowed.filter(agents=self.token.agent_id)  # The application adds this relation.
        collections = [collection_named(name, allowed) for name in body.pop("collections", None) or ()] or list(allowed)
        results = search(collections=collections, reader=self.caller, **body)
        if collections and not results.sufficient:
            note_gap(question=body["query"], user=self.caller, collections=collections)
        if self.token.agent_id is not None:
            note_handed_out(hits=results.hits, user=self.caller)
        return Response(SearchReply(results).data)

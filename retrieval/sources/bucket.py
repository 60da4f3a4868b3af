"""An S3-compatible bucket. botocore signs the requests, and the one outbound client sends them."""

import re
from collections.abc import Iterator
from functools import partial
from urllib.parse import quote, urlencode

from defusedxml import ElementTree

from agentdesk.core.errors import Unavailable
from connectors.specs.values import reveal
from retrieval.ingestion import Incoming
from retrieval.sources.fetching import body_of, get
from retrieval.sources.listing import Listing
from retrieval.specs import BucketSource

_NO_LISTING = "The endpoint's reply is not the listing of a bucket."


def list_objects(spec: BucketSource, listing: Listing) -> Iterator[Incoming]:
    query = {"list-type": "2", "prefix": spec.prefix}
    folder = spec.prefix[: spec.prefix.rfind("/") + 1]
    tokens = {""}
    while True:
        try:
            page = ElementTree.fromstring(_get(spec, listing, f"?{urlencode(query, quote_via=quote)}"))
        except (ElementTree.ParseError, ValueError) as error:
            raise Unavailable(_NO_LISTING) from error
        if not page.tag.endswith("ListBucketResult"):  # An error can come with status 200, in place of any page.
            raise Unavailable(_NO_LISTING)
        for entry in page.findall("{*}Contents"):
            key = entry.findtext("{*}Key", "")
            if listing.takes(name := key.removeprefix(folder)):
                marker = f"{entry.findtext('{*}ETag', '')}:{entry.findtext('{*}LastModified', '')}"
                yield Incoming(name, partial(_get, spec, listing, f"/{quote(key)}"), marker)
        token = page.findtext("{*}NextContinuationToken", "")
        if page.findtext("{*}IsTruncated", "true" if token else "false").strip().lower() == "false":
            return
        if token in tokens:
            listing.gaps.append("The bucket's listing stopped before its end.")
            return
        tokens.add(token)
        query["continuation-token"] = token


def _get(spec: BucketSource, listing: Listing, rest: str) -> bytes:
    from botocore.auth import S3SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    endpoint = reveal(spec.endpoint).rstrip("/") or f"https://s3.{spec.region}.amazonaws.com"
    request = AWSRequest("GET", f"{endpoint}/{spec.bucket}{rest}")
    if spec.access_key_id:
        keys = Credentials(reveal(spec.access_key_id), reveal(spec.secret_access_key))
        S3SigV4Auth(keys, "s3", spec.region).add_auth(request)
    reply = get(request.url, trusted=listing.trusted, headers=dict(request.headers))
    if not reply.ok and (code := re.search(rb"<Code>(\w{1,60})</Code>", reply.content)):
        raise Unavailable(f"The bucket {spec.bucket} refused the request: {code[1].decode()}.")
    return body_of(reply)

"""The one outbound HTTP client."""

from connectors.outbound.addresses import check_url, same_origin
from connectors.outbound.client import Response, fetch

__all__ = ["Response", "check_url", "fetch", "same_origin"]

"""OpenAPI 3.0 and 3.1, and Swagger 2."""

from connectors.importing.openapi.documents import base_path, read_document
from connectors.importing.openapi.operations import offers_in

__all__ = ["base_path", "offers_in", "read_document"]

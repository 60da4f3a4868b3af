from agentdesk.core.errors import InvalidInput
from retrieval.ingestion import Incoming, ingest


def add_document(*, collection, name, content, actor):
    """Index one file, so that it can be searched on return. One that cannot be read raises InvalidInput."""
    [outcome] = ingest(collection=collection, files=[Incoming(name, lambda: content)], actor=actor)
    if outcome.problem:
        raise InvalidInput(f"{outcome.name} cannot be read. {outcome.problem}")
    return collection.documents.get(name=outcome.name)

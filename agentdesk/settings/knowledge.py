"""Embedding, ingestion and search."""

from agentdesk.settings import environment

# An ONNX model on the Hugging Face hub, a folder that holds one, a model's name at AGENTDESK_EMBEDDER_URL, or "none".
EMBEDDER = environment.text("AGENTDESK_EMBEDDER", "Xenova/all-MiniLM-L6-v2")
# The base of an OpenAI-compatible API that makes the embeddings, such as http://127.0.0.1:11434/v1.
EMBEDDER_URL = environment.text("AGENTDESK_EMBEDDER_URL").rstrip("/")
# That API's key.
EMBEDDER_KEY = environment.text("AGENTDESK_EMBEDDER_KEY")
# The most tokens that the embedder reads, and so the size of a passage.
EMBEDDER_TOKENS = max(32, int(environment.number("AGENTDESK_EMBEDDER_TOKENS", 256)))
# How an ONNX model's token vectors become one: mean or cls.
EMBEDDER_POOLING = environment.text("AGENTDESK_EMBEDDER_POOLING", "mean").lower()
# Put before each question, for models that expect it (E5: "query:").
EMBEDDER_QUERY_PREFIX = environment.text("AGENTDESK_EMBEDDER_QUERY_PREFIX")
# Put before each passage, for models that expect it (E5: "passage:").
EMBEDDER_PASSAGE_PREFIX = environment.text("AGENTDESK_EMBEDDER_PASSAGE_PREFIX")
# How many passages an ONNX model embeds at once.
EMBEDDER_THREADS = max(1, int(environment.number("AGENTDESK_EMBEDDER_THREADS", 2)))

# A cross-encoder that orders what the chat shows with no model: an ONNX model on the Hugging Face hub, a folder that
# holds one, or a model's name at AGENTDESK_RERANKER_URL.
RERANKER = environment.text("AGENTDESK_RERANKER")
# The base of an API that has Cohere's `/rerank` route, such as http://127.0.0.1:8080/v1.
RERANKER_URL = environment.text("AGENTDESK_RERANKER_URL").rstrip("/")
# That API's key.
RERANKER_KEY = environment.text("AGENTDESK_RERANKER_KEY")

# The largest document that is read.
MAX_FILE_MEGABYTES = environment.number("AGENTDESK_MAX_FILE_MEGABYTES", 50)
# The time that parsing one file may take, OCR included.
PARSE_SECONDS = environment.number("AGENTDESK_PARSE_SECONDS", 600)
# The memory that parsing one file may take.
PARSE_MEGABYTES = int(environment.number("AGENTDESK_PARSE_MEGABYTES", 1500))
# Folders, and all below them, that a web form may name as a source. A workspace file may name any.
SOURCE_FOLDERS = environment.items("AGENTDESK_SOURCE_FOLDERS")

SOURCE_KINDS = {
    "folder": "retrieval.sources.folder.list_folder",
    "web": "retrieval.sources.web.list_pages",
    "s3": "retrieval.sources.bucket.list_objects",
    "records": "agentdesk.workspace.record_source.list_records",
}

# The strength, from 0 to 1, at which a search counts as sufficient. Raise it to abstain more often.
SUFFICIENT_STRENGTH = environment.number("AGENTDESK_SUFFICIENT_STRENGTH", 0.5)

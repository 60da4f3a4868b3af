"""Embedding, ingestion and search."""

from agentdesk.settings import environment

# A model on the Hugging Face hub, a folder, a model's name at EMBEDDER_URL, or "none".
EMBEDDER = environment.text("AGENTDESK_EMBEDDER", "Xenova/all-MiniLM-L6-v2")
EMBEDDER_URL = environment.text("AGENTDESK_EMBEDDER_URL").rstrip("/")
EMBEDDER_KEY = environment.text("AGENTDESK_EMBEDDER_KEY")
EMBEDDER_TOKENS = int(environment.number("AGENTDESK_EMBEDDER_TOKENS", 256))
EMBEDDER_POOLING = environment.text("AGENTDESK_EMBEDDER_POOLING", "mean").lower()
EMBEDDER_QUERY_PREFIX = environment.text("AGENTDESK_EMBEDDER_QUERY_PREFIX")
EMBEDDER_PASSAGE_PREFIX = environment.text("AGENTDESK_EMBEDDER_PASSAGE_PREFIX")
EMBEDDER_THREADS = max(1, int(environment.number("AGENTDESK_EMBEDDER_THREADS", 2)))

MAX_FILE_MEGABYTES = environment.number("AGENTDESK_MAX_FILE_MEGABYTES", 50)
PARSE_SECONDS = environment.number("AGENTDESK_PARSE_SECONDS", 120)
PARSE_MEGABYTES = int(environment.number("AGENTDESK_PARSE_MEGABYTES", 1500))

SUFFICIENT_STRENGTH = environment.number("AGENTDESK_SUFFICIENT_STRENGTH", 0.5)

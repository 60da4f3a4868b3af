"""The sample store and the sample workspace."""

STORE_DATA = "demo-store"
HISTORY_DAYS = 63

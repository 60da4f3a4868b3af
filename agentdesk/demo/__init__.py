"""The sample store and the sample workspace."""

STORE_DATA = "demo-store"
SHOP_SECRET = "AGENTDESK_DEMO_SHOP_SECRET"
"""The variable from which the shop and its embed both take their secret."""
HISTORY_DAYS = 63

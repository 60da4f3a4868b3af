import re

from django.utils.html import escape
from django.utils.safestring import SafeString


def with_code(text: object) -> SafeString:
    """Messages and specs put keys and expressions in backticks. Everything else in the text stays text."""
    return SafeString(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text)))

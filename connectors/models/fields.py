"""JSON that keeps the order in which its author wrote the keys."""

import json
from typing import Any

from django.db import models


class OrderedJSONField(models.JSONField):
    """Stored as text, because jsonb sorts keys. It is read and written whole: key lookups do not work on it."""

    def db_type(self, connection: Any) -> str:
        return "text"

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> Any:
        return json.dumps(value, allow_nan=False)

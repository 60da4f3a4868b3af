"""Form fields that build an expression without code. Each holds one string: what is stored.

`Condition(fields=...)` gives a CEL condition, `Value(fields=..., target=...)` any CEL value, and `Wording(fields=...)`
a text with `{{ fields }}` in it. `fields_of(schema, "inputs", "Inputs")` makes the fields to pick from, and
`field_of` the target. One that nobody touches sends back exactly what it showed, and one that is left empty gives None.
The page needs `{% include "admin/builder/head.html" %}`. They are custom elements, so they work after an htmx swap too.
"""

from agentdesk.admin.builder.widgets import Condition, Value, Wording
from approvals.policy.conditions.fields import Field, field_of, fields_of

__all__ = ["Condition", "Field", "Value", "Wording", "field_of", "fields_of"]

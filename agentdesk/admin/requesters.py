"""Whom a trial runs as: a member of staff, or an embed's customer or visitor."""

from typing import Any

from django.core.exceptions import ValidationError

from agentdesk.admin.forms.fields import Yaml
from agentdesk.chat.embedded.stand_ins import stand_in
from agentdesk.core.models import Audience, User
from connectors.forms import CODE, Area


class Attributes(Yaml):
    widget = Area({**CODE, "placeholder": "customer_id: C-1042", "data-attributes": True})

    def __init__(self) -> None:
        super().__init__(required=False, label="Signed attributes", help_text="One to a line, as your site signs them.")

    def to_python(self, value: Any) -> Any:
        if not isinstance(found := super().to_python(value) or {}, dict):
            raise ValidationError("Write a name, a colon and a value on each line.")
        return found


def outsiders() -> dict[str, str]:
    """Choices to offer beside usernames, which never have a colon."""
    return {key: str(audience) for key, audience in _audiences().items()}


def chosen(value: str, attributes: dict[str, Any]) -> User | None:
    if audience := _audiences().get(value):
        return stand_in(audience, attributes)
    return User.objects.filter(username=value).first()


def _audiences() -> dict[str, Audience]:
    found = Audience.with_embeds().exclude(groups=None)
    return {f"{'visitors' if each.is_anonymous else 'customers'}:{each.through.name}": each for each in found}

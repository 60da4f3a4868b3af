"""The customer as whom a case or a trial runs. Nobody can sign in as one, since no assertion has an empty `sub`."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.hashers import make_password
from django.db.models import QuerySet

from agentdesk.core.models import Audience, User


def stand_in(audience: Audience, attributes: Mapping[str, Any]) -> User:
    """It has a row, for the record of its reads to name. The attributes are not saved, so trials never meet."""
    kind = "visitor" if audience.is_anonymous else "customer"
    new = {"username": f"{kind}:trial-{audience.pk}", "first_name": "Trial", "password": make_password(None)}
    user = User.everyone.get_or_create(audience=audience, sub="", defaults=new)[0]
    user.attributes = {} if audience.is_anonymous else dict(attributes)
    return user


def real_people() -> QuerySet[User]:
    """The customers and visitors of every embed, without the stand-ins and those who were erased."""
    return User.everyone.filter(audience__isnull=False, erased_name="").exclude(sub="")

"""An embed's keys. The docstrings are published in the workspace file's JSON Schema."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, StringConstraints

from agentdesk.core.specs import Name, Names, Spec, Title
from connectors.specs.values import Secret, Text

SHORTEST_SECRET = 16
_ORIGIN = re.compile(r"(https?)://([\w-]+(?:\.[\w-]+)*)(?::([0-9]{1,5}))?/?")
_USUAL_PORTS = {"http": "80", "https": "443"}


def as_origin(written: str) -> str:
    """As a browser sends it."""
    if (found := _ORIGIN.fullmatch(written.strip().lower())) is None:
        raise ValueError(f"{written!r} is no origin. Write it like https://shop.example, with no path and no `*`")
    scheme, host, port = found.groups()
    return f"{scheme}://{host.encode('idna').decode()}{'' if port in (None, _USUAL_PORTS[scheme]) else f':{port}'}"


def _long_enough(secret: Any) -> Any:
    if isinstance(secret, SecretStr) and len(secret.get_secret_value()) < SHORTEST_SECRET:
        raise ValueError("it is so short that it could be guessed. Make one with `openssl rand -hex 32`")
    return secret


def _colour(written: str) -> str:
    if not re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", written):
        raise ValueError('write it like "#0a7d5a", in quotes')
    return written.lower()


Origin = Annotated[Text, AfterValidator(lambda each: as_origin(each) if isinstance(each, str) else each)]
Key = Annotated[Secret, AfterValidator(_long_enough)]
Most = Annotated[int, Field(ge=1, le=10**12)]
MostMoney = Annotated[float, Field(gt=0, le=10**12)]


class EmbedSpec(Spec):
    name: Name = Field(pattern=r"^[^/]+$")
    """It is the `aud` of each assertion, and part of the script's address."""
    title: Title = ""
    agent: Name
    """The one agent that its customers may use. Their groups need to have it too."""
    groups: Names = []
    """The groups of every signed customer. No group lets a customer review, audit or take a hand-over."""
    origins: Annotated[list[Origin], BeforeValidator(lambda one: one if isinstance(one, list) else [one])] = []
    """The sites that may frame it and call it, such as https://shop.example."""
    secret: Key | None = None
    """Signs the assertions, by HS256. Without one, nobody can sign in."""
    previous_secret: Key | None = None
    """Is accepted too, while the site changes over to a new secret."""
    anonymous_groups: Names = []
    """Lets anyone chat without signing in, with the tools of these groups and only public collections."""
    greeting: Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000)] = ""
    """The first thing that a customer reads."""
    colour: Annotated[str, AfterValidator(_colour)] = "#4f46e5"
    """That of the launcher and the main buttons."""
    language: Annotated[str, StringConstraints(pattern=r"^[a-zA-Z]{2,3}(-[a-zA-Z0-9]{2,8})*$")] = "en"
    """The language of the agent's `sentences`, for screen readers, dates and the direction of writing."""
    enabled: bool = True

    longest_message: int = Field(default=2000, ge=1, le=20_000)
    """In characters."""
    person_messages_per_minute: Most = 20
    """How many messages one customer or visitor may send in a minute."""
    person_messages_per_day: Most = 200
    """How many messages one customer or visitor may send in a day."""
    person_requests_per_minute: Most = 240
    """How often one person may do anything else that takes work, such as to change a form, which reads live records."""
    person_sessions_per_minute: Most = 30
    """How often one person may be let in. Each page that opens the chat does that once."""
    person_tokens_per_day: Most = 500_000
    """The model tokens that one person may use in a day. Then the guided planner answers them."""
    person_cost_per_day: MostMoney = 2
    """The same in money, in the currency of the models' prices."""
    messages_per_minute: Most = 300
    """For all signed customers together. Anonymous visitors have as many again, counted apart."""
    messages_per_day: Most = 10_000
    """For all signed customers together. Anonymous visitors have as many again, counted apart."""
    tokens_per_day: Most = 20_000_000
    """Model tokens for all signed customers together. Anonymous visitors have as many again, counted apart."""
    cost_per_day: MostMoney = 50
    """The same in money, in the currency of the models' prices."""
    address_visitors_per_hour: Most = 20
    """How many new anonymous visitors may come from one network address in an hour."""
    visitors_per_day: Most = 5000
    """How many new anonymous visitors may come in a day."""

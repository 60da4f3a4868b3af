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

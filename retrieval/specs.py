"""A collection and its sources, as a workspace file and the admin pages state them."""

import base64
from datetime import timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, StringConstraints, TypeAdapter, model_validator

from agentdesk.core import expressions
from agentdesk.core.specs import AnyCase, Duration, Name, Names, Spec, Title, duration
from connectors.specs.values import Secret, Url
from retrieval.text.terms import LANGUAGES, NO_STEMMING

Filled = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def _language(name: str) -> str:
    if name not in LANGUAGES:
        hint = (
            expressions.suggest(name, LANGUAGES)
            or f"Use `{NO_STEMMING}` for one that is not among: {', '.join(LANGUAGES[:-1])}."
        )
        raise ValueError(f"{name!r} is not a known language. {hint}")
    return name


def _interval(every: str) -> str:
    if duration(every) < timedelta(seconds=10):
        raise ValueError("a source can be synced every 10s at most")
    return every


def _signing_secret(secret: Any) -> Any:
    if isinstance(secret, SecretStr):
        try:
            key = base64.b64decode(secret.get_secret_value().removeprefix("whsec_"), validate=True)
        except ValueError:
            key = b""
        if len(key) < 16:
            raise ValueError("it must be whsec_ and then at least 16 bytes in base64")
    return secret


class _Source(Spec):
    name: Name
    every: Annotated[Duration, AfterValidator(_interval)] = "1h"
    """How often it is synced."""
    webhook_secret: Annotated[Secret, AfterValidator(_signing_secret)] | None = None
    """With it, a signed webhook (Standard Webhooks) starts a sync at once."""


class FolderSource(_Source):
    kind: Literal["folder"]
    path: Filled
    """An absolute path on the machine that the workers run on."""

    @model_validator(mode="after")
    def _absolute(self) -> Self:
        if not self.path.startswith(("/", "~")):
            raise ValueError(f"the path {self.path!r} must be absolute, since workers run in another folder")
        return self


class WebSource(_Source):
    kind: Literal["web"]
    urls: Annotated[list[Url], BeforeValidator(lambda urls: [urls] if isinstance(urls, str) else urls)] = []
    """Pages or files to fetch."""
    sitemap: Url | None = None
    """A sitemap, or an index of sitemaps. Only its own site's pages are fetched."""

    @model_validator(mode="after")
    def _names_pages(self) -> Self:
        if not self.urls and not self.sitemap:
            raise ValueError("give urls, a sitemap, or both")
        return self


class BucketSource(_Source):
    kind: Literal["s3"]
    bucket: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[A-Za-z0-9_.-]{1,255}$")]
    prefix: str = ""
    endpoint: Url | None = None
    """For a store other than Amazon's."""
    region: Annotated[str, StringConstraints(pattern=r"^[a-z0-9-]{1,40}$")] = "us-east-1"
    access_key_id: Secret | None = None
    secret_access_key: Secret | None = None
    """Without keys, the bucket is read anonymously."""

    @model_validator(mode="after")
    def _both_keys(self) -> Self:
        if (self.access_key_id is None) != (self.secret_access_key is None):
            raise ValueError("give both access_key_id and secret_access_key, or neither")
        return self


class RecordsSource(_Source):
    kind: Literal["records"]
    user: Name
    """The person whose rights the read uses."""
    agent: Name
    tool: Name
    arguments: dict[str, Any] = {}
    records: Filled = "result"
    """An expression over `result` that gives the list of records."""
    key: Filled = "record.id"
    """An expression over `record` that names its document."""
    title: str = ""
    """A template over `record`, such as "Ticket {{ record.id }}"."""
    text: str = ""
    """A template over `record`. Left out, every field is indexed."""

    @model_validator(mode="after")
    def _expressions(self) -> Self:
        expressions.check(self.records, {"result": None})
        for source in (self.key, *expressions.placeholders(self.title), *expressions.placeholders(self.text)):
            expressions.check(source, {"record": None})
        return self


AnySource = FolderSource | WebSource | BucketSource | RecordsSource
SourceSpec = Annotated[AnySource, Field(discriminator="kind")]
source_specs: TypeAdapter[AnySource] = TypeAdapter(SourceSpec)


class CollectionSpec(Spec):
    name: Name
    title: Title = ""
    description: str = ""
    read_by: Names = []
    """The groups that may read it."""
    read_by_users: Names = []
    """Single people who may read it."""
    public: bool = False
    """Everyone who may use an agent that has it may read it, anonymous visitors too. Restricted documents stay so."""
    language: Annotated[str, AnyCase, AfterValidator(_language)] = "english"
    """Decides how words are stemmed."""
    max_age: Duration | None = None
    """A document that was last checked longer ago than this counts as missing."""
    pass_mark: float = Field(default=0.8, ge=0, le=1)
    """What each measure of the retrieval audit must reach."""
    sources: list[SourceSpec] = []

    @model_validator(mode="after")
    def _distinct_sources(self) -> Self:
        names = [source.name for source in self.sources]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two sources are called {twice[0]!r}")
        return self

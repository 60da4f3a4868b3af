"""How a connector signs in."""

from typing import Self

from pydantic import model_validator

from agentdesk.core.specs import Names, Spec
from connectors.specs.values import HeaderName, Secret, Text, Url


class ApiKey(Spec):
    value: Secret
    header: HeaderName | None = None
    query: str | None = None
    """The name of a query parameter, for a target that takes no header."""
    prefix: str = ""
    """A word to put before the key, such as `token`."""

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if bool(self.header) == bool(self.query):
            raise ValueError("an API key needs either `header` or `query`")
        return self


class Basic(Spec):
    username: Text
    password: Secret


class OAuthClient(Spec):
    token_url: Url
    client_id: Text
    client_secret: Secret | None = None
    scopes: Names = []
    secret_in_body: bool = False
    """For a provider that does not take the client's secret by HTTP Basic."""
    extra: dict[str, str] = {}
    """More parameters for the provider, such as `audience` or `access_type`."""


class ClientCredentials(OAuthClient):
    client_secret: Secret


class PersonalOAuth(OAuthClient):
    authorize_url: Url


class PersonalToken(Spec):
    header: HeaderName = "Authorization"
    prefix: str = "Bearer"
    help: str = ""
    """Tells people where to get their token."""


class Auth(Spec):
    bearer: Secret | None = None
    api_key: ApiKey | None = None
    basic: Basic | None = None
    client_credentials: ClientCredentials | None = None
    oauth: PersonalOAuth | None = None
    """Each person signs in to the target once, by OAuth 2 with PKCE."""
    personal_token: PersonalToken | None = None
    """Each person pastes a token of their own."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise ValueError(f"give exactly one of {', '.join(type(self).model_fields)}")
        return self

    @property
    def personal(self) -> bool:
        return self.oauth is not None or self.personal_token is not None

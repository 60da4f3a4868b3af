"""The form of a connector. A field's name is its path in the spec, with __ for each dot."""

from collections.abc import Collection
from typing import Any

from django import forms

from agentdesk.admin.pages.base import TITLE
from agentdesk.core.encryption import decrypt
from agentdesk.core.errors import InvalidInput
from agentdesk.core.specs import schema_of
from connectors.forms import Key, Lines, Secret, SpecForm, Text, value_at, with_value
from connectors.models import Connector, Kind
from connectors.specs import AnyConnector, describe_connector, parse_connector
from connectors.specs.kinds import CONNECTOR_SPECS
from connectors.specs.saving import STORED


def _oauth_client(way: str) -> list[Key]:
    return [
        Key(f"auth.{way}.token_url", "Token URL"),
        Key(f"auth.{way}.client_id", "Client id"),
        Key(f"auth.{way}.client_secret", "Client secret"),
        Key(f"auth.{way}.scopes", "Scopes", "With spaces between them."),
    ]


SIGN_INS = {
    "bearer": "Bearer token",
    "api_key": "API key",
    "basic": "User name and password",
    "client_credentials": "OAuth 2 client credentials",
    "oauth": "Each person signs in (OAuth 2)",
    "personal_token": "Each person gives their own token",
}
_AUTH = [
    Key("sign_in", "Credentials", choices=SIGN_INS),
    Key("auth.bearer", "Token"),
    Key("auth.api_key.value", "Key"),
    Key("auth.api_key.header", "Header", "Like X-API-Key."),
    Key("auth.api_key.query", "Query parameter", "Instead of a header."),
    Key("auth.api_key.prefix", "Prefix", "A word that goes before the key, if the target wants one."),
    Key("auth.basic.username", "User name"),
    Key("auth.basic.password", "Password"),
    *_oauth_client("client_credentials"),
    Key("auth.oauth.authorize_url", "Authorization URL"),
    *_oauth_client("oauth"),
    Key("auth.personal_token.header", "Header"),
    Key("auth.personal_token.prefix", "Prefix", "The word that goes before the token."),
    Key("auth.personal_token.help", "Instructions"),
]
_SECURITIES = {"starttls": "STARTTLS", "tls": "TLS", "none": "None"}
_KEYS: dict[str, list[Key]] = {
    Kind.HTTP: [
        Key("base_url", "Base URL", "Calls reach this host and no other."),
        Key("openapi_url", "OpenAPI description URL", "Optional. Tools can be imported from it."),
        Key("health_path", "Health path", "Optional. A path such as /me that is safe to GET every five minutes."),
        *_AUTH,
    ],
    Kind.MCP: [Key("url", "URL", "Of a Streamable HTTP server. Only a workspace file can name a command."), *_AUTH],
    Kind.SQL: [Key("url", "Database URL")],
    Kind.EMAIL: [
        Key("host", "Mail server"),
        Key("port", "Port"),
        Key("security", "Encryption", choices=_SECURITIES),
        Key("sender", "From", ""),
        Key("username", "User name"),
        Key("password", "Password"),
        Key("allowed_domains", "Allowed domains", "Optional. Mail then goes to these only."),
    ],
    Kind.PYTHON: [],
}
_PLACES = ("base_url", "url", "host")
_NAME = Key("name", "Name")
_TIMEOUT = Key("timeout_seconds", "Time limit", "Seconds for a whole call.")
_TRUSTED = Key(
    "trusted",
    "Trusted with any text",
    "The agent may send it text from documents and other systems without asking the requester.",
)


class _Words(Lines):
    widget = forms.TextInput  # type: ignore[assignment]
    between = " "

    def to_python(self, value: Any) -> Any:
        return str(value or "").replace(",", " ").split() or None


class ConnectorForm(SpecForm):
    """What the form does not show, such as fixed headers, stays as the workspace file gave it."""

    joint = "__"
    empty_means_all = ("allowed_domains",)

    def __init__(self, data: Any, *, kind: str, connector: Connector | None = None) -> None:
        self.row, self.saved = connector, describe_connector(connector) if connector else {"kind": kind}
        way = next(iter(self.saved.get("auth", {})), "")
        super().__init__(data, schema=schema_of(CONNECTOR_SPECS[kind]), start={**self.saved, "sign_in": way})
        self.keys = [_NAME, TITLE, *([] if "command" in self.saved else _KEYS[kind]), _TIMEOUT, _TRUSTED]
        secrets = decrypt(connector.secrets) if connector and connector.secrets else {}
        for key in self.keys:
            field = self.add(key)
            if _way_of(key):
                field.widget.attrs["data-sign-in"] = _way_of(key)
            if field.disabled:
                field.help_text = "From the server's environment, as the workspace file says."
                self.initial[self.name_of(key.path)] = value_at(self.saved, key.path)["env"]
            if isinstance(field, Secret):
                self.unshown = {**self.unshown, self.name_of(key.path): secrets.get(key.path)}
                field.widget.attrs["placeholder"] = "Saved. Leave empty to keep it." if key.path in secrets else ""
        self.fields["name"].disabled = connector is not None

    def relies_on(self, name: str) -> Collection[str]:
        """A secret or trust is given to one address, and a way's settings for that way of signing in."""
        places = [each for each in self.fields if each in _PLACES or each.endswith("token_url")]
        is_for_a_place = name in self.unshown or name == _TRUSTED.path
        return [*(places if is_for_a_place else []), *(["sign_in"] if name.startswith("auth__") else [])]

    def field_for(self, key: Key, value: Any) -> forms.Field:
        if isinstance(value, dict) and "env" in value:
            return Text(disabled=True)
        return _Words() if "array" in self.types(key.path) else super().field_for(key, value)

    def spec(self) -> AnyConnector:
        way = self.cleaned_data.get("sign_in")
        data = {key: value for key, value in self.saved.items() if key != "auth"}
        if way:
            data["auth"] = {way: value_at(self.saved, f"auth.{way}") or ("" if way == "bearer" else {})}
        for key in self.keys:
            if key.path != "sign_in" and _way_of(key) in {"", way} and not self.fields[self.name_of(key.path)].disabled:
                data = with_value(data, key.path, self._value(key.path))
        if self.row is None and Connector.objects.filter(name=data.get("name")).exists():
            raise InvalidInput("There is already a connector with this name.", fields={"name": "It is taken."})
        return parse_connector(data)

    def _value(self, path: str) -> Any:
        value = self.cleaned_data[self.name_of(path)]
        if self.name_of(path) in self.unshown and not value:
            without_user = path == "password" and not self.cleaned_data["username"]
            return STORED if value_at(self.saved, path) and not without_user else None
        return value or "" if path.endswith(".prefix") else value  # An empty prefix is a value.

    def refuse(self, refusal: InvalidInput) -> None:
        """Show each objection beside its field."""
        for path, text in (refusal.fields or {"": str(refusal)}).items():
            field = "auth__bearer" if path == "auth" else self.name_of(path)
            sentence = f"{text[0].upper()}{text[1:].rstrip('.')}."
            self.add_error(field if field in self.fields else None, sentence)


def _way_of(key: Key) -> str:
    """The way of signing in that it belongs to, if any."""
    return key.path.split(".")[1] if key.path.startswith("auth.") else ""

"""The form of a connector. A field's name is its path in the spec, with __ for each dot."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django import forms

from agentdesk.core.editing import EditForm
from agentdesk.core.encryption import decrypt
from agentdesk.core.errors import InvalidInput
from connectors.models import Connector, Kind
from connectors.specs import AnyConnector, describe_connector, parse_connector
from connectors.specs.saving import STORED


@dataclass(frozen=True)
class Setting:
    path: str
    label: str
    help: str = ""
    secret: bool = False
    is_list: bool = False
    is_switch: bool = False
    default: Any = None
    choices: tuple[tuple[str, str], ...] = ()

    @property
    def field(self) -> str:
        return self.path.replace(".", "__")

    @property
    def sign_in(self) -> str:
        """The way of signing in that it belongs to, if any."""
        return self.path.split(".")[1] if self.path.startswith("auth.") else ""


def _oauth_client(way: str) -> list[Setting]:
    return [
        Setting(f"auth.{way}.token_url", "Token URL"),
        Setting(f"auth.{way}.client_id", "Client id"),
        Setting(f"auth.{way}.client_secret", "Client secret", secret=True),
        Setting(f"auth.{way}.scopes", "Scopes", "With spaces between them.", is_list=True),
    ]


SIGN_INS = {
    "": "None",
    "bearer": "Bearer token",
    "api_key": "API key",
    "basic": "User name and password",
    "client_credentials": "OAuth 2 client credentials",
    "oauth": "Each person signs in (OAuth 2)",
    "personal_token": "Each person gives their own token",
}
_AUTH = [
    Setting("sign_in", "Credentials", choices=tuple(SIGN_INS.items())),
    Setting("auth.bearer", "Token", secret=True),
    Setting("auth.api_key.value", "Key", secret=True),
    Setting("auth.api_key.header", "Header", "Like X-API-Key."),
    Setting("auth.api_key.query", "Query parameter", "Instead of a header."),
    Setting("auth.api_key.prefix", "Prefix", "A word that goes before the key, if the target wants one."),
    Setting("auth.basic.username", "User name"),
    Setting("auth.basic.password", "Password", secret=True),
    *_oauth_client("client_credentials"),
    Setting("auth.oauth.authorize_url", "Authorization URL"),
    *_oauth_client("oauth"),
    Setting("auth.personal_token.header", "Header", default="Authorization"),
    Setting("auth.personal_token.prefix", "Prefix", "The word that goes before the token.", default="Bearer"),
    Setting("auth.personal_token.help", "Instructions", "Tells people where to get their token."),
]
_SECURITIES = (("starttls", "STARTTLS"), ("tls", "TLS"), ("none", "None"))
_SETTINGS: dict[str, list[Setting]] = {
    Kind.HTTP: [
        Setting("base_url", "Base URL", "Calls reach this host and no other."),
        Setting("openapi_url", "OpenAPI description URL", "Optional. Tools can be imported from it."),
        Setting("health_path", "Health path", "Optional. A path such as /me that is safe to GET every five minutes."),
        *_AUTH,
    ],
    Kind.MCP: [Setting("url", "URL", "Of a Streamable HTTP server. Only a workspace file can name a command."), *_AUTH],
    Kind.SQL: [Setting("url", "Database URL", "postgresql://USER:PASSWORD@HOST/DATABASE", secret=True)],
    Kind.EMAIL: [
        Setting("host", "Mail server"),
        Setting("port", "Port", default=587),
        Setting("security", "Encryption", default="starttls", choices=_SECURITIES),
        Setting("sender", "From"),
        Setting("username", "User name"),
        Setting("password", "Password", secret=True),
        Setting("allowed_domains", "Allowed domains", "Optional. Mail then goes to these only.", is_list=True),
    ],
    Kind.PYTHON: [],
}
_PLACES = ("base_url", "url", "host")
_NAME = Setting("name", "Name")
_TIMEOUT = Setting("timeout_seconds", "Time limit", "Seconds for a whole call.", default=10)
_TRUSTED = Setting(
    "trusted",
    "Trusted with any text",
    "The agent may send it text from documents and other systems without asking the requester.",
    is_switch=True,
)


class ConnectorForm(EditForm):
    """What the form does not show, such as fixed headers, stays as the workspace file gave it."""

    def __init__(self, data: Any, *, kind: str, connector: Connector | None = None) -> None:
        super().__init__(data)
        self.is_new = connector is None
        self.saved = describe_connector(connector) if connector else {"kind": kind}
        self.settings = [_NAME, *([] if "command" in self.saved else _SETTINGS[kind]), _TIMEOUT, _TRUSTED]
        for setting in self.settings:
            self.fields[setting.field] = self._field(setting)
        self.fields["name"].disabled = not self.is_new
        self.initial["sign_in"] = next(iter(self.saved.get("auth", {})), "")
        self.row, secrets = connector, _secrets(connector)
        self.unshown = {each.field: secrets.get(each.path) for each in self.settings if each.secret}
        self.text_lists = {each.field: " " for each in self.settings if each.is_list}
        self.empty_means_all = ["allowed_domains"]

    def relies_on(self, name: str) -> Collection[str]:
        """A secret or trust is given to one address, and a way's settings for that way of signing in."""
        places = [each for each in self.fields if each in _PLACES or each.endswith("token_url")]
        is_for_a_place = name in self.unshown or name == _TRUSTED.field
        return [*(places if is_for_a_place else []), *(["sign_in"] if name.startswith("auth__") else [])]

    def _field(self, setting: Setting) -> forms.Field:
        saved = _get(self.saved, setting.path)
        common: dict[str, Any] = {"label": setting.label, "help_text": setting.help, "required": False}
        attributes = {"data-sign-in": setting.sign_in} if setting.sign_in else {}
        if isinstance(saved, dict) and "env" in saved:
            common |= {"help_text": "From the server's environment, as the workspace file says.", "disabled": True}
            return forms.CharField(initial=saved["env"], widget=forms.TextInput(attributes), **common)
        if setting.is_switch:
            return forms.BooleanField(initial=bool(saved), **common)
        if setting.secret:
            attributes |= {
                "autocomplete": "new-password",
                "placeholder": "Saved. Leave empty to keep it." if saved else "",
            }
            return forms.CharField(widget=forms.PasswordInput(attributes), **common)
        initial = " ".join(saved) if isinstance(saved, list) else setting.default if saved is None else saved
        if setting.choices:
            return forms.ChoiceField(choices=setting.choices, initial=initial, **common)
        return forms.CharField(initial=initial, widget=forms.TextInput(attributes), **common)

    def spec(self) -> AnyConnector:
        way = self.cleaned_data.get("sign_in")
        data = {key: value for key, value in self.saved.items() if key != "auth"}
        if way:
            data["auth"] = {way: _get(self.saved, f"auth.{way}") or ("" if way == "bearer" else {})}
        for setting in self.settings:
            if setting.path != "sign_in" and setting.sign_in in {"", way} and not self.fields[setting.field].disabled:
                data = _with(data, setting.path.split("."), self._value(setting))
        if self.is_new and Connector.objects.filter(name=data.get("name")).exists():
            raise InvalidInput("There is already a connector with this name.", fields={"name": "It is taken."})
        return parse_connector(data)

    def _value(self, setting: Setting) -> Any:
        text = self.cleaned_data[setting.field]
        if setting.secret and not text:
            without_user = setting.path == "password" and not self.cleaned_data["username"]
            return STORED if _get(self.saved, setting.path) and not without_user else None
        if setting.path.endswith(".prefix"):  # Empty is a value here.
            return text
        return (text.replace(",", " ").split() if setting.is_list else text) or None

    def refuse(self, refusal: InvalidInput) -> None:
        """Show each objection beside its field."""
        for path, text in (refusal.fields or {"": str(refusal)}).items():
            field = "auth__bearer" if path == "auth" else path.replace(".", "__")
            sentence = f"{text[0].upper()}{text[1:].rstrip('.')}."
            self.add_error(field if field in self.fields else None, sentence)


def _secrets(connector: Connector | None) -> dict[str, str]:
    return dict(decrypt(connector.secrets)) if connector and connector.secrets else {}


def _get(data: Any, path: str) -> Any:
    for step in path.split("."):
        data = data.get(step) if isinstance(data, dict) else None
    return data


def _with(data: dict[str, Any], steps: list[str], value: Any) -> dict[str, Any]:
    first, *rest = steps
    value = _with(data.get(first, {}), rest, value) if rest else value
    return {key: item for key, item in {**data, first: value}.items() if item is not None}

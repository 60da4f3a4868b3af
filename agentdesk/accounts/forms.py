from typing import Any

from django import forms
from django.contrib.auth import password_validation
from django.contrib.auth.forms import UserCreationForm, UsernameField

from agentdesk.core.models import TokenScope, User
from approvals.models import Agent
from approvals.policy import rights
from connectors.forms import TitledChoice

_ADVICE = "At least 10 characters, and not a common one."


def _password(label: str, autocomplete: str, help_text: str = "") -> forms.CharField:
    widget = forms.PasswordInput(attrs={"autocomplete": autocomplete})
    return forms.CharField(label=label, strip=False, max_length=1024, widget=widget, help_text=help_text)


class FirstAdminForm(UserCreationForm[User]):
    password1 = _password("Password", "new-password", _ADVICE)
    password2 = _password("Password confirmation", "new-password")

    class Meta:
        model = User
        fields = ["username", "email"]
        help_texts = {"username": "", "email": "Optional. Used to reset your password."}


class SignInForm(forms.Form):
    username = UsernameField(
        label="Username or email", max_length=254, widget=forms.TextInput(attrs={"autofocus": True})
    )
    password = _password("Password", "current-password")


class CodeForm(forms.Form):
    code = forms.CharField(
        max_length=40, widget=forms.TextInput(attrs={"autofocus": True, "autocomplete": "one-time-code"})
    )


class ResetRequestForm(forms.Form):
    email = forms.EmailField(widget=forms.EmailInput(attrs={"autofocus": True, "autocomplete": "email"}))


class NewPasswordForm(forms.Form):
    password = _password("New password", "new-password", _ADVICE)
    again = _password("New password again", "new-password")

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user = user

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        password_validation.validate_password(password, self.user)
        return password

    def clean_again(self) -> str:
        again: str = self.cleaned_data["again"]
        if again != self.data.get("password"):
            raise forms.ValidationError("The two passwords differ.")
        return again


class ChangePasswordForm(NewPasswordForm):
    current = _password("Current password", "current-password")
    field_order = ["current"]


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What will use it, so that you know it later.")
    scopes = forms.MultipleChoiceField(
        label="What it may do", widget=forms.CheckboxSelectMultiple, initial=[TokenScope.USE]
    )
    agent = TitledChoice(
        Agent.objects.none(),
        required=False,
        empty_label="Any that you may use",
        help_text="An MCP client needs a token that is bound to one agent.",
    )
    days = forms.TypedChoiceField(
        label="Expires after",
        choices=[(7, "7 days"), (30, "30 days"), (90, "90 days"), (365, "A year")],
        coerce=int,
        initial=30,
    )

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        scopes = [
            (TokenScope.USE.value, "Use: chat, search and propose actions"),
            (TokenScope.DECIDE.value, "Decide: confirm, approve and reject as you. Never give this to an agent"),
            *([(TokenScope.ADMIN.value, "Admin: manage the documents of collections")] if user.is_admin else []),
        ]
        self.fields["scopes"].choices = scopes  # type: ignore[attr-defined]
        self.fields["agent"].queryset = rights.usable_agents(user)  # type: ignore[attr-defined]

    def clean_agent(self) -> Any:
        if self.cleaned_data["agent"] and {TokenScope.USE, TokenScope.DECIDE} <= set(
            self.cleaned_data.get("scopes", [])
        ):
            raise forms.ValidationError("A token that an agent uses cannot decide. Make a separate one for deciding.")
        return self.cleaned_data["agent"]

import os
import re
from collections.abc import Collection, Iterator
from typing import Annotated, Any

from django.contrib.auth.models import Group
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from pydantic import Field, JsonValue, StringConstraints, field_validator

from agentdesk.accounts import letting_in, passwords
from agentdesk.accounts.deactivation import end_access
from agentdesk.accounts.memberships import set_groups
from agentdesk.core.errors import Conflict
from agentdesk.core.models import User
from agentdesk.core.specs import Name, Names, Spec
from agentdesk.slack import linking
from agentdesk.workspace.changes import Change, Entry
from agentdesk.workspace.problems import Problem, refuse
from agentdesk.workspace.section import Author, Section, without_defaults
from connectors.specs.values import FromEnvironment

_COLUMNS = {
    "email": "email",
    "first_name": "first_name",
    "last_name": "last_name",
    "attributes": "attributes",
    "admin": "is_superuser",
    "auditor": "is_auditor",
    "active": "is_active",
}


class UserSpec(Spec):
    username: Name
    email: Annotated[str, StringConstraints(strip_whitespace=True, max_length=254)] = ""
    first_name: str = Field(default="", max_length=150)
    last_name: str = Field(default="", max_length=150)
    groups: Names = []
    attributes: dict[str, JsonValue] = {}
    """Facts about the person, such as a customer number, which expressions see as `user.attributes`."""
    admin: bool = False
    """Configures the product. That gives no tool, no document and no vote."""
    auditor: bool = False
    """Reads traces and the audit record, and changes nothing."""
    active: bool = True
    """Turn it off to end the person's sessions, tokens, waiting requests and schedules. Turning it on restores none."""
    password: FromEnvironment | None = None
    """The variable that holds it, in the environment of the command that applies the file."""

    @field_validator("username")
    @classmethod
    def _plain_username(cls, username: str) -> str:
        if not re.fullmatch(r"[\w.@+-]+", username):
            raise ValueError("a username holds only letters, digits and @ . + - _")
        return username

    @field_validator("email")
    @classmethod
    def _an_address(cls, email: str) -> str:
        try:
            if email:
                validate_email(email)
        except ValidationError:
            raise ValueError("this is not an email address") from None
        return email

    @field_validator("password", mode="before")
    @classmethod
    def _never_in_the_file(cls, password: Any) -> Any:
        if not isinstance(password, dict | FromEnvironment | None):
            raise ValueError("a password does not belong in a file: write {env: NAME}")
        return password


class Users(Section[User, UserSpec]):
    key = "users"
    noun = "user"
    order = 20
    model = User
    spec = UserSpec
    identity = "username"
    references = {"groups": "groups"}

    def describe(self, row: User) -> Entry:
        groups = sorted(group.name for group in row.groups.all())
        columns = {key: getattr(row, column) for key, column in _COLUMNS.items()}
        return without_defaults(UserSpec, {"username": row.username, **columns, "groups": groups})

    def save(self, spec: UserSpec, author: Author) -> User:
        user = User.objects.select_for_update(no_key=True).filter(username=spec.username).first() or _new(spec.username)
        if author.from_web and user.pk and user != author.actor:
            _guard_email(user, spec.email, author.actor)
        for key, column in _COLUMNS.items():
            setattr(user, column, getattr(spec, key))
        if spec.password:
            _set_password(user, spec.password.env, author)
        user.save()
        set_groups(user=user, groups=Group.objects.filter(name__in=spec.groups), actor=author.actor)
        return user

    def secrets(self, row: User) -> str:
        return row.password

    def may_rely_on(self, row: User, names: Collection[str]) -> bool:
        return False  # A membership goes with its group.

    def check_change(self, change: Change) -> Iterator[Problem]:
        was_admin = change.before and change.before.get("admin") and change.before.get("active", True)
        if was_admin and not User.objects.filter(is_superuser=True, is_active=True).exists():
            key = "active" if change.after.get("admin") else "admin"
            yield Problem((key,), f"{change.name} is the last admin. Make someone else an admin first.")

    def why_no_file_adds(self, name: str) -> str:
        if not User.objects.filter(erased_name=User.hash_of_name(name)).exists():
            return ""
        return (
            f"{name} was erased, so this file does not add them. Take them out of it, or add them in the admin pages."
        )

    def follow_through(self, row: User, change: Change, author: Author) -> list[str]:
        """On the way back too: an earlier version ended nothing, and a request may have slipped in as they left."""
        if change.before is None or change.before.get("active", True) == row.is_active:
            return []
        return end_access(user=row, actor=author.actor)

    def delete(self, row: User, author: Author) -> None:
        raise Conflict(
            "A user is never deleted, since the record names them. Deactivate them instead: untick “Active” on their "
            f"page. If their personal data must go too, the operator runs `agentdesk erase {row.username}`."
        )


def _new(username: str) -> User:
    if User.normalize_username(username) != username:
        raise refuse(
            f"Nobody could sign in under this spelling. Write {User.normalize_username(username)}.", "username"
        )
    user = User(username=username)
    user.set_unusable_password()
    return user


def _guard_email(user: User, email: str, admin: User | None) -> None:
    """Whoever reads that mailbox can reset the password, and then vote in this person's name."""
    if not email or email.lower() == user.email.lower():
        return
    if passwords.has_joined(user):
        raise refuse(f"{user.username} has joined, so only the operator's workspace file can change this.", "email")
    if admin:
        letting_in.note_way_in(user=user, admin=admin)


def _set_password(user: User, variable: str, author: Author) -> None:
    if author.from_web:
        raise refuse("Only the operator's workspace file can name an environment variable.", "password")
    if not (password := os.environ.get(variable)):
        raise refuse(f"The environment of this command has no {variable}.", "password")
    if user.check_password(password):
        return
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise refuse(" ".join(error.messages), "password") from None
    user.set_password(password)
    if user.pk:
        linking.end(user=user, actor=author.actor)


section = Users()

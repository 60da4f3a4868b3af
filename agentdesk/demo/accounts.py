"""The sample accounts and their generated passwords."""

import json
import secrets
from dataclasses import dataclass
from pathlib import Path

from django.contrib.auth.hashers import make_password
from django.db.models import QuerySet

from agentdesk import home
from agentdesk.core.models import User
from agentdesk.demo import STORE_DATA


@dataclass(frozen=True)
class Account:
    username: str
    role: str
    start_page: str


ACCOUNTS = {
    account.username: account
    for account in (
        Account("requester", "chats and asks for actions", "/"),
        Account("reviewer", "approves or rejects them", "/review/"),
        Account("reviewer2", "gives a second approval", "/review/"),
        Account("auditor", "reads what was sent and returned", "/traces/dashboard/"),
        Account("admin", "edits tools, grants and rules", "/admin/"),
    )
}


def sample_users() -> QuerySet[User]:
    """The mark keeps out a real person who has since been given one of these names."""
    return User.objects.filter(username__in=ACCOUNTS, attributes__sample=True, is_active=True)


def generate_passwords() -> None:
    """The file is written inside the caller's transaction, so no password is ever set without being kept."""
    kept = {}
    for user in sample_users():
        password = secrets.token_hex(8)
        user.password = make_password(password)
        user.save(update_fields=["password"])
        kept[user.username] = {"password": password, "hash": user.password}
    _file().parent.mkdir(parents=True, exist_ok=True)
    home.write_private(_file(), kept)


def describe() -> list[str]:
    """A line for each account. Comparing hashes first spares a warm start five slow password checks."""
    kept = json.loads(_file().read_text()) if _file().exists() else {}
    users = {user.username: user for user in sample_users()}
    lines = []
    for name, account in ACCOUNTS.items():
        if user := users.get(name):
            first = kept.get(name, {})
            stands = first and (first["hash"] == user.password or user.check_password(first["password"]))
            lines.append(f"  {name:<10} {first['password'] if stands else '(changed)':<17} {account.role}")
    return lines


def _file() -> Path:
    """Beside the store's data, which backups include."""
    return home.home_folder() / STORE_DATA / "passwords.json"

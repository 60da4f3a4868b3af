"""What buttons and modals do. A handler runs in a worker, in no transaction, and only for a linked, active person.

    @interactions.handler("approve")              # blocks.button("Approve", "approve", value)
    def approve(click: Click) -> None: ...

    @interactions.handler("reject", opens=True)   # A modal opens at once, and the view that is returned fills it.
    def ask_why(click: Click) -> Block:
        return blocks.modal("Reject", [...], name="rejected", value=click.value, submit="Reject")

    @interactions.handler("rejected")             # On a submit, the view that is returned takes the modal's place.
    def reject(click: Click) -> Block: ...

A `Refusal` is told to the person in its plain wording. If its worker dies a handler runs again, with the same
`click.key`. Name the module in `apps.py`, so that every process has its handlers.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from agentdesk.core.models import User
from agentdesk.slack.blocks import Block
from agentdesk.slack.models import Delivery, Link


@dataclass(frozen=True)
class Click:
    link: Link
    value: str
    """The button's, or else the modal's. It says what was shown, and gives no right."""
    values: Mapping[str, list[str]]
    """What each field of the modal holds, by its name. An empty field has an empty list."""
    key: str

    @property
    def user(self) -> User:
        return self.link.user

    def text(self, name: str) -> str:
        return "".join(self.values.get(name, []))


Handler = Callable[[Click], Block | None]
handlers: dict[str, Handler] = {}
opening: set[str] = set()


def handler(name: str, *, opens: bool = False) -> Callable[[Handler], Handler]:
    if opens:
        opening.add(name)
    return lambda handle: handlers.setdefault(name, handle)


def is_first_time(key: str) -> bool:
    """For a change that takes no key of its own. Ask in the transaction that makes it."""
    return bool(Delivery.objects.filter(key=key, has_acted=False).update(has_acted=True))


def name_in(body: Mapping[str, Any]) -> str:
    return str(body["actions"][0]["action_id"].partition("#")[0] if "actions" in body else body["view"]["callback_id"])


def click_in(body: Mapping[str, Any], link: Link, key: str) -> Click:
    view, pressed = body.get("view") or {}, body.get("actions", [{}])[0]
    fields = view.get("state", {}).get("values", {})
    values = {name: _entered(element) for name, elements in fields.items() for element in elements.values()}
    value = pressed.get("value") if pressed.get("type") == "button" else None
    return Click(link, value or view.get("private_metadata", ""), values, key)


def _entered(element: Mapping[str, Any]) -> list[str]:
    options = element.get("selected_options") or filter(None, [element.get("selected_option")])
    return [each["value"] for each in options] or list(filter(None, [element.get("value")]))

"""An agent's `sentences`, as a workspace file or an admin gives them."""

from typing import Annotated

from pydantic import AfterValidator, StringConstraints

from agentdesk.core.expressions import suggest
from agentdesk.core.sentences import english, places

LONGEST = 1000


def check(key: str, text: str) -> None:
    if key not in english():
        raise ValueError(f"there is no sentence `{key}`. {suggest(key, english())}".strip())
    known = places(english()[key])
    if unknown := [name for name in places(text) if name not in known]:
        offered = " and ".join(f"{{{name}}}" for name in known) or "no value"
        raise ValueError(f"`{key}` has no {{{unknown[0]}}}. It can hold {offered}")


def _checked(reworded: dict[str, str]) -> dict[str, str]:
    for key, text in reworded.items():
        check(key, text)
    return reworded


Rewordings = Annotated[
    dict[str, Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST)]],
    AfterValidator(_checked),
]

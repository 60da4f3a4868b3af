"""What is wrong with a workspace, and where."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from agentdesk.core.errors import InvalidInput, Refusal

Path = tuple[str | int, ...]

_MOST_SHOWN = 20


@dataclass(frozen=True)
class Problem:
    path: Path
    """Inside the entry."""
    message: str
    entry: str = ""
    """Such as "tool get_order"."""
    origin: Path | None = ()
    """Where the entry stands in the file. None for an entry that the file does not name."""
    line: int | None = None

    @property
    def place(self) -> str:
        return dotted(self.path)

    def under(self, *steps: str | int) -> "Problem":
        return replace(self, path=(*steps, *self.path))

    def __str__(self) -> str:
        where = [f"line {self.line}" if self.line else "", self.entry, self.place]
        return ": ".join(filter(None, [", ".join(filter(None, where)), self.message]))


class InvalidWorkspace(InvalidInput):
    def __init__(self, problems: Iterable[Problem], *, source: str = "") -> None:
        self.problems = list(dict.fromkeys(problems))
        lines = [f"{source}, {problem}" if source else str(problem) for problem in self.problems[:_MOST_SHOWN]]
        if more := self.problems[_MOST_SHOWN:]:
            lines.append(f"There are {len(more)} more problems.")
        super().__init__("\n".join(lines), fields={problem.place: problem.message for problem in self.problems})


def refuse(message: str, *path: str | int, line: int | None = None) -> InvalidWorkspace:
    return InvalidWorkspace([Problem(path, message.strip(), line=line)])


def dotted(path: Path) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


def sentence(text: str) -> str:
    text = text.strip()
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?", "!")) else ".")


def problems_of(refusal: Refusal) -> list[Problem]:
    """Lower packages key their messages by dotted path."""
    if isinstance(refusal, InvalidWorkspace):
        return refusal.problems
    fields = refusal.fields if isinstance(refusal, InvalidInput) else {}
    if len(fields) == 1:
        fields = dict.fromkeys(fields, str(refusal))
    found = [Problem(tuple(filter(None, path.split("."))), sentence(text)) for path, text in fields.items()]
    return found or [Problem((), str(refusal))]


@contextmanager
def inside(*steps: str | int) -> Iterator[None]:
    """A refusal raised in the block is about this part of the entry."""
    try:
        yield
    except Refusal as refusal:
        raise InvalidWorkspace(problem.under(*steps) for problem in problems_of(refusal)) from None

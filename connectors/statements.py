"""SQL statements with `:name` parameters."""

import re

_TOKEN = re.compile(
    r"""
    (?<!\w)[eE]'(?:[^'\\]|\\.|'')*' | '[^']*' | "[^"]*" | --[^\n]* | /\*.*?\*/
    | (?P<tag>\$(?:[A-Za-z_]\w*)?\$).*?(?P=tag) | ::
    | :(?P<name>[A-Za-z_]\w*)
    """,
    re.VERBOSE | re.DOTALL,
)
_QUERIES = {"select", "with", "values", "table"}
_WRITES = {"insert", "update", "delete", "merge"}


def numbered(statement: str) -> tuple[str, list[str]]:
    """The statement with $1, $2 and so on, and the names that they stand for."""
    names: list[str] = []

    def number(token: re.Match[str]) -> str:
        if not token["name"]:
            return token[0]
        if token["name"] not in names:
            names.append(token["name"])
        return f"${names.index(token['name']) + 1}"

    return _TOKEN.sub(number, statement), names


def _bare(statement: str) -> str:
    return _TOKEN.sub(" ", statement).lower().strip().rstrip("; \n")


def verb(statement: str) -> str:
    return re.split(r"\W", _bare(statement), maxsplit=1)[0]


def is_write(statement: str) -> bool:
    return verb(statement) in _WRITES


def checked(statement: str) -> str:
    bare = _bare(statement)
    if ";" in bare:
        raise ValueError("give one statement, without a ; inside it")
    if re.split(r"\W", bare.lstrip("( \n"), maxsplit=1)[0] not in _QUERIES | _WRITES:
        raise ValueError("a statement starts with SELECT, WITH, INSERT, UPDATE, DELETE or MERGE")
    if re.search(r"\$\d|%s|%\(\w+\)s|\{\w+\}", bare):
        raise ValueError("write each parameter as :name")
    return statement

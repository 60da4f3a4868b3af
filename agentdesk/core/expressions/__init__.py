"""CEL, the one language of rules, checks, request shapes and playbooks."""

import copyreg
import difflib
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Annotated, Any

import cel
from cel import stdlib
from pydantic import AfterValidator, BeforeValidator

from agentdesk.core import long_numbers, money
from agentdesk.core.expressions import cost, currency_calls, float_noise, history_calls, moments, pool, syntax
from agentdesk.core.values import clean


def _given(record: Any, *keys: str) -> bool:
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return record is not None


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **stdlib.STDLIB_FUNCTIONS,
    float_noise.FUNCTION: float_noise.shortest,
    "abs": abs,
    "cents": money.cents,
    "days": moments.days,
    "first": lambda items: items[0],
    "given": _given,
    "keys": sorted,
    "last": lambda items: items[-1],
    "moment": moments.moment,
    "money": money.format_amount,
    "money_cents": money.format_cents,
    "round": money.rounded,
    "values": lambda fields: [fields[key] for key in sorted(fields)],
}
_BUILT_IN = re.compile(
    r"size|has|type|dyn|int|uint|double|string|bytes|timestamp|duration|matches|startsWith|endsWith|contains"
    r"|get(FullYear|Month|DayOfYear|DayOfMonth|Date|DayOfWeek|Hours|Minutes|Seconds|Milliseconds)"
    r"|of|none|ofNonZeroValue|hasValue|value|or|orValue|[_!@-].*"
)
_NAMESPACES = {name.partition(".")[0] for name in FUNCTIONS if "." in name} | {"optional"}
_TYPES = {"bool", "bytes", "double", "int", "list", "map", "null_type", "string", "uint"}
_CONSTANT_TIME = re.compile(r"""(?<![\w.])(?:timestamp|moment|duration)\((?:\s*['"]_*['"]\s*,?)+\)""")
_PLACEHOLDER = re.compile(r"\{\{(.+?)\}\}", re.DOTALL)
_ROUNDING = {"cents", "double", "round"}
_TAKE_DIGITS: dict[str, Callable[..., Any]] = {
    "cents": money.cents,
    "money": money.format_amount,
    "money_cents": money.format_cents,
    "string": str,
}
_TIME_CAUSES = {
    "timestamp": "timestamp() needs a date and time with its zone, like 2026-03-31T14:30:00Z. For a date alone or "
    "Unix time use moment(x), and for a time with no zone moment(x, 'Europe/Berlin')",
    "moment": "moment() needs a date, Unix time, or a date and time. If that has no zone, name one, as in "
    "moment(x, 'Europe/Berlin')",
    "duration": "duration() needs a text in hours, minutes or seconds, like '720h'. For days, use days(30)",
}
_LONGEST_SOURCE = 50_000
_LONGEST_HARMLESS_SOURCE = 1000


class ExpressionError(ValueError):
    """An expression is malformed, or failed. The message quotes the expression and never the data."""


@lru_cache(maxsize=4096)
def compiled(source: str) -> cel.Program:
    if len(source) > _LONGEST_SOURCE:
        raise ExpressionError(f"`{_shortened(source)}` is longer than the limit of {_LONGEST_SOURCE:,} characters.")
    if len(source) > _LONGEST_HARMLESS_SOURCE:  # A long one can overflow the parser's stack, or keep it for seconds.
        try:
            complaint = pool.parse(source)
        except pool.Failed as failure:
            complaint = str(failure)
        if complaint:
            raise ExpressionError(f"`{_shortened(source)}` is not a valid expression: {complaint}.")
    try:
        program = cel.compile(source)
        history_calls.questions([source])
        return program
    except history_calls.Unanswerable as error:
        raise ExpressionError(f"`{_shortened(source)}` is not a valid expression: {error}.") from None
    except ValueError as error:
        message = f"`{source}` is not a valid expression: {syntax_cause(error)}. {_syntax_hint(source)}"
        raise ExpressionError(message.strip()) from None


def syntax_cause(error: ValueError) -> str:
    if "Recursion limit" in str(error):
        return pool.TOO_DEEP
    found = re.search(r"<input>:\d+:(\d+): (?:Syntax error: )?(.*)", str(error))
    return f"{found[2].split(' expecting')[0]} at character {found[1]}" if found else "it cannot be parsed"


def _shortened(source: str) -> str:
    return source if len(source) <= _LONGEST_HARMLESS_SOURCE else f"{source[:100]}…"


def _syntax_hint(source: str) -> str:
    bare = syntax.STRING.sub("''", source)
    if re.search(r"(?<![=!<>])=(?!=)", bare):
        return "Compare with ==."
    if re.search(r"\b(and|or|not)\b", bare):
        return "Write && for and, || for or, and ! for not."
    return "Put text in quotes, like 'on hold'." if re.search(r"\w\s+\w|[@#$]", bare) else ""


def variables(source: str) -> set[str]:
    """The outside names that an expression uses."""
    return set(compiled(source).variables()) - set(syntax.MACRO_VARIABLE.findall(source)) - _NAMESPACES - _TYPES


def fields(source: str, variable: str) -> set[str]:
    """The fields selected from one variable: `fields("args.a + args.b", "args")` is {"a", "b"}."""
    pattern = rf"(?<![\w.]){re.escape(variable)}\s*\.\s*([A-Za-z_]\w*)\b(?!\s*\()"
    return set(re.findall(pattern, syntax.STRING.sub("''", source)))


def check(source: str, known: Mapping[str, Collection[str] | None]) -> None:
    """Refuse unknown names. `known` gives each variable's fields, or None where they cannot be known."""
    for name in sorted(variables(source)):
        if name not in known:
            owners = [f"`{owner}.{name}`" for owner, has in known.items() if name in (has or ()) and owner != "source"]
            hint = f"Did you mean {' or '.join(owners)}?" if owners else suggest(name, known)
            hint = hint or f"If it is text, put it in quotes: '{name}'."
            raise ExpressionError(f"`{source}` uses `{name}`, which is not known here. {hint}")
        if (allowed := known[name]) is not None and (unknown := sorted(fields(source, name) - set(allowed))):
            hint = suggest(unknown[0], allowed) or f"It has: {', '.join(sorted(allowed)) or 'no fields'}."
            raise ExpressionError(f"`{source}` uses `{name}.{unknown[0]}`, which does not exist. {hint}")
    if history_calls.questions([source]) and history_calls.ANSWERS not in known:
        raise ExpressionError(f"`{source}` asks about earlier actions. {history_calls.ONLY_IN}")
    for found in _CONSTANT_TIME.finditer(syntax.without_strings(source)):
        Scope({}).evaluate(source[slice(*found.span())])
    functions = {*history_calls.FUNCTIONS, *(name.rpartition(".")[2] for name in FUNCTIONS)}
    for name in compiled(source).functions():
        if name.rpartition(".")[2] not in functions and not _BUILT_IN.fullmatch(name):
            hint = suggest(name, [*FUNCTIONS, *history_calls.FUNCTIONS])
            raise ExpressionError(f"`{source}` calls `{name}`, which is not a function. {hint}".strip())


def suggest(word: str, choices: Collection[str]) -> str:
    close = difflib.get_close_matches(word, list(choices), n=1, cutoff=0.7)
    return f"Did you mean `{close[0]}`?" if close else ""


def placeholders(template: str) -> list[str]:
    return [source.strip() for source in _PLACEHOLDER.findall(template)]


class Scope:
    """Variables to evaluate expressions over. A scope never changes: `plus` makes a new one."""

    def __init__(self, variables: Mapping[str, Any]) -> None:
        self.variables = dict(variables)
        self._context: cel.Context | None = None
        self._long: dict[str, int | str] | None = None
        self._sizes: dict[int, tuple[int, int]] = {}

    def plus(self, **variables: Any) -> "Scope":
        return Scope({**self.variables, **variables})

    def evaluate(self, source: str) -> Any:
        """The expression's value, as plain JSON data."""
        return clean(_settled(self.keep(source)))

    def keep(self, source: str) -> Any:
        """The expression's value, for use in other expressions: a timestamp or a duration stays one."""
        return float_noise.removed(self._calculated(source), source, self.variables)

    def _calculated(self, source: str) -> Any:
        compiled(source)  # A malformed one has an error of its own.
        try:
            answered = history_calls.with_answers(source, self.variables)
            whole = float_noise.in_text(currency_calls.with_currencies(answered, self.variables), self.variables)
            program = compiled(whole)
            if cost.is_cheap(whole, self.variables, self._sizes):
                return self.execute(program)
        except Exception as error:
            raise _failed(source, cause_of(error, source)) from error
        used = {name: self.variables[name] for name in program.variables() if name in self.variables}
        try:
            return pool.evaluate(whole, used)
        except pool.Failed as failure:
            raise _failed(source, str(failure)) from None

    def execute(self, program: cel.Program) -> Any:
        """In this process, with no bound on time or memory. Everything but a limited child uses `keep`."""
        if self._long is None:
            self._long = long_numbers.within(self.variables)
        if self._long:
            return _execute_exactly(program, self.variables, self._long)
        if self._context is None:
            self._context = cel.Context(self.variables, FUNCTIONS)
        return _execute(program, self._context, self.variables)

    def holds(self, source: str) -> bool:
        """A condition's value. Anything but true or false is an error, never a match."""
        value = self.evaluate(source)
        if not isinstance(value, bool):
            raise ExpressionError(f"`{source}` must be true or false.")
        return value

    def build(self, shape: Any) -> Any:
        """Evaluate every string in a nested shape. Numbers, booleans and null stand for themselves."""
        tally = _Tally()

        def built(part: Any) -> Any:
            if isinstance(part, Mapping):
                return {name: built(item) for name, item in part.items()}
            if isinstance(part, list):
                return [built(item) for item in part]
            return tally.add(part, self.evaluate(part)) if isinstance(part, str) else part

        return built(shape)

    def render(self, template: str, show: Callable[[str, Any], str] | None = None) -> str:
        """Fill each `{{ expression }}`. What is filled in stays text, and is never evaluated."""
        tally = _Tally()

        def fill(found: re.Match[str]) -> str:
            source = found[1].strip()
            value = tally.add(source, self.evaluate(source))
            return show(source, value) if show else as_text(value)

        return _PLACEHOLDER.sub(fill, template)


class _Tally:
    """The limit on a result also holds for all those of one shape or template together."""

    size = 0

    def add(self, source: str, value: Any) -> Any:
        self.size += len(str(value))
        if self.size > pool.RESULT_BYTES:
            raise _failed(source, f"with those before it, {pool.TOO_LARGE}")
        return value


def _failed(source: str, cause: str) -> ExpressionError:
    return ExpressionError(f"`{_shortened(source)}` failed: {cause}.")


def _optional(values: list[Any]) -> cel.OptionalValue:
    return cel.OptionalValue.of(values[0]) if values else cel.OptionalValue.none()


# So that one can travel to a child process and back.
copyreg.pickle(cel.OptionalValue, lambda value: (_optional, ([value.value()] if value.has_value() else [],)))


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    if isinstance(value, dict):
        return ", ".join(f"{name}: {as_text(item)}" for name, item in value.items())
    if isinstance(value, float):
        return _float_as_text(value)
    return "" if value is None else str(value)


def _float_as_text(value: float) -> str:
    """Every digit, except the noise that binary arithmetic leaves on a short number."""
    if (number := money.exact(value)) is None:
        return str(value)
    short = Decimal(f"{value:.15g}").normalize()
    return f"{short if len(short.as_tuple().digits) < 10 else number.normalize():f}"


def _execute(program: cel.Program, context: cel.Context, variables: Mapping[str, Any]) -> Any:
    try:
        return program.execute(context)
    except TypeError:
        # JSON writes 10.0 as 10, and CEL will not add that to 0.5. So read the data's numbers as decimals.
        return program.execute(cel.Context(_as_decimals(variables), FUNCTIONS))


def _execute_exactly(program: cel.Program, variables: Mapping[str, Any], long: Mapping[str, int | str]) -> Any:
    """CEL would turn long numbers into floats. They may be copied, compared and rounded, but never quietly changed."""

    def taking_digits(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(value: Any, *rest: Any) -> Any:
            if isinstance(value := long_numbers.unboxed(value, long), dict | list | None):
                raise TypeError
            return function(value, *rest)

        return call

    functions = {**FUNCTIONS, **{name: taking_digits(function) for name, function in _TAKE_DIGITS.items()}}
    boxed = long_numbers.boxed(variables, long)
    for data in (boxed, _as_decimals(boxed)):
        with suppress(TypeError, RuntimeError):
            return long_numbers.unboxed(_settled(program.execute(cel.Context(data, functions))), long)
    try:
        near = long_numbers.approximated(variables, long)
        value = _execute(program, cel.Context(near, FUNCTIONS), near)
    except (TypeError, RuntimeError):
        # A target may send decimals as text, and they can be used as any other text.
        unusable = {digits: item for digits, item in long.items() if type(item) is not str}
        data = long_numbers.boxed(variables, unusable)
        with suppress(TypeError, RuntimeError):
            value = _settled(program.execute(cel.Context(data, functions)))
            if not isinstance(value, bool) or not re.search("[<>]", program.source):
                return long_numbers.unboxed(value, long)
    else:
        is_small = all(abs(Decimal(digits)) < 10**12 for digits in long if isinstance(long[digits], str))
        is_rounded = is_small and type(value) in (int, float) and abs(value) < 10**14
        if isinstance(value, bool) or (is_rounded and _ROUNDING & set(program.functions())):
            return value
    raise currency_calls.Unsure("a value is of the wrong type, or is a number with too many digits to calculate with")


def _as_decimals(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_decimals(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_decimals(item) for item in value]
    return float(value) if type(value) is int and abs(value) < 2**53 else value


def _settled(value: Any) -> Any:
    """CEL's maps have no order of their own, and the same value should read the same every time."""
    if isinstance(value, dict):
        return {key: _settled(value[key]) for key in sorted(value, key=str)}
    if isinstance(value, cel.OptionalValue):
        return _settled(value.or_value(None))
    return [_settled(item) for item in value] if isinstance(value, list) else value


def cause_of(error: Exception, source: str) -> str:
    if isinstance(error, currency_calls.Unsure | history_calls.Unanswerable):
        return str(error)
    if isinstance(error, KeyError):
        key = str(error.args[0])
        return f"there is no field `{key}`" if key in source else "a key was not found"
    if isinstance(error, IndexError):
        return "a list is too short"
    if isinstance(error, ArithmeticError):
        return "the arithmetic overflowed or divided by zero"
    if found := re.search(r"[Ff]unction:? '(timestamp|moment|duration)'", str(error)):
        return _TIME_CAUSES[found[1]]
    if found := re.match(r"Undefined variable or function: '(\w+)'", str(error)):
        return f"`{found[1]}` has no value here"
    return "a value is not of the type that it needs (beside decimal numbers, write 2 as 2.0, or use cents())"


def _source(value: Any) -> Any:
    """YAML reads `true` and `5` as values, but they are expressions too."""
    if value is None:
        return "null"
    return str(value).lower() if isinstance(value, bool | int | float) else value


def _parsed(source: str) -> str:
    compiled(source)
    return source


def _parsed_template(template: str) -> str:
    # The first test spares the pattern a search from each of many openings to the end.
    if "{{" in template.rpartition("}}")[2] or "{{" in _PLACEHOLDER.sub("", template):
        raise ExpressionError("A {{ is never closed with }}.")
    for source in placeholders(template):
        compiled(source)
    return template


def sources(shape: Any) -> list[str]:
    """Every expression in a shape that `Scope.build` takes."""
    if isinstance(shape, Mapping):
        shape = list(shape.values())
    if isinstance(shape, list):
        return [source for item in shape for source in sources(item)]
    return [shape] if isinstance(shape, str) else []


def _parsed_shape(shape: Any) -> Any:
    for source in sources(shape):
        compiled(source)
    return shape


Expression = Annotated[
    str, BeforeValidator(_source, json_schema_input_type=str | float | bool | None), AfterValidator(_parsed)
]
Template = Annotated[str, AfterValidator(_parsed_template)]
Shape = Annotated[Any, AfterValidator(_parsed_shape)]

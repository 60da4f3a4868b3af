"""Amounts of money."""

from decimal import ROUND_HALF_UP, Decimal

from babel.numbers import format_currency, get_currency_precision

_LARGEST = 10**20  # Beyond the precision of Decimal, formatting raises.


def cents(amount: float | str) -> int:
    """19.99 is 1999, which `int(19.99 * 100)` is not."""
    return int((_exact(amount) * 100).quantize(Decimal(1), ROUND_HALF_UP))


def rounded(number: float, places: int = 0) -> float | int:
    result = _exact(number).quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)
    return float(result) if places else int(result)


def format_amount(amount: float | Decimal, currency: str = "USD") -> str:
    if not -_LARGEST < amount < _LARGEST:
        return f"{amount} {currency.upper()}"
    return format_currency(_exact(amount), currency.upper(), locale="en_US")


def format_cents(amount: int, currency: str = "USD") -> str:
    """Format an amount given in the currency's smallest unit."""
    return format_amount(Decimal(amount).scaleb(-get_currency_precision(currency.upper())), currency)


def _exact(number: float | str | Decimal) -> Decimal:
    # Nine places drop the noise of binary arithmetic (0.1 + 0.2) before any rounding that matters.
    return Decimal(repr(round(number, 9))) if isinstance(number, float) else Decimal(number)

"""Any failure of a command, as one message."""

from django.core.exceptions import ImproperlyConfigured

from agentdesk.core import database_tls
from agentdesk.core.errors import Refusal


def first_line(error: BaseException) -> str:
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


def connection_problem(error: BaseException) -> str:
    if not database_tls.is_untrusted(error):
        return first_line(error)
    return (
        "it has no TLS certificate that can be trusted for its host name. Name its authority in DATABASE_URL, as "
        f"`?sslrootcert=/path/ca.pem`, or, on a network that you trust, add `?sslmode=prefer`. ({first_line(error)})"
    )


def explain(error: Exception) -> str:
    import psycopg
    import redis
    from django.conf import settings
    from django.core.management import CommandError

    cause = error.__cause__ if isinstance(error.__cause__, psycopg.Error) else error
    if isinstance(error, Refusal | ImproperlyConfigured | CommandError):
        return str(error)
    if isinstance(cause, psycopg.errors.UndefinedTable | psycopg.errors.UndefinedColumn):
        return "The database's tables are missing or out of date. Run `agentdesk migrate`."
    if isinstance(cause, psycopg.OperationalError):
        if settings.configured and not settings.DATABASE_URL:
            return f"No `agentdesk up` is running in {settings.HOME}. Start it, or set DATABASE_URL."
        return f"The database cannot be reached: {connection_problem(error)}"
    if isinstance(error, redis.RedisError):
        return f"Redis cannot be reached: {first_line(error)}"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return f"The command failed ({type(error).__name__}: {first_line(error)}). Add --traceback to see where."

"""Refusals whose message is written for the person who caused them. Pages show its plain wording, if it has one."""

from collections.abc import Mapping


class Refusal(Exception):
    status = 400


class InvalidInput(Refusal):
    def __init__(self, message: str, *, fields: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.fields = dict(fields or {})


class Unauthorized(Refusal):
    status = 401
    auth_header = "Bearer"


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class TooOften(Refusal):
    status = 429

    def __init__(self, message: str, *, wait: int) -> None:
        super().__init__(message)
        self.wait = wait


class Unavailable(Refusal):
    status = 503


class Busy(Unavailable):
    """Nothing was done or stored, and the same request may well work after `wait` seconds."""

    wait: int = 1

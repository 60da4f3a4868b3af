"""Calls to an HTTP API."""

from connectors.drivers.http.requests import prepare
from connectors.drivers.http.sending import identify, probe, send

__all__ = ["identify", "prepare", "probe", "send"]

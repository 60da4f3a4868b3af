"""One small driver for each kind of connector. Each is imported when it is first used."""

from importlib import import_module
from typing import cast

from connectors.drivers.base import Driver
from connectors.models import Kind


def driver_for(kind: str) -> Driver:
    return cast(Driver, import_module(f"connectors.drivers.{Kind(kind).value}"))

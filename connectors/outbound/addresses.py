"""Which addresses may be reached. What a web form names must be public, or allowed by the operator."""

import ipaddress
import socket
from contextlib import suppress
from functools import lru_cache

import httpx2
from django.conf import settings

from agentdesk.core.errors import InvalidInput
from connectors.outbound.deadlines import Deadline
from connectors.outcomes import CallFailed, Cause

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_PORTS = {"http": 80, "https": 443}
_CARRIES_IPV4 = [ipaddress.ip_network(prefix) for prefix in ("::ffff:0:0/96", "64:ff9b::/96")]


@lru_cache(maxsize=256)
def parse_url(url: str) -> httpx2.URL:
    try:
        parsed = httpx2.URL(url)
        usable = parsed.scheme in _PORTS and parsed.host and 0 < origin(parsed)[2] < 65536
    except (httpx2.InvalidURL, ValueError):
        usable = False
    if not usable or b"%" in parsed.raw_host:
        raise InvalidInput("An address must look like https://host or http://host:8080/path.")
    if parsed.userinfo:
        raise InvalidInput("An address must not hold a user name or a password.")
    return parsed


def origin(url: httpx2.URL) -> tuple[str, str, int]:
    return url.scheme, url.raw_host.decode(), _PORTS[url.scheme] if url.port is None else url.port


def same_origin(first: str, second: str) -> bool:
    try:
        return origin(parse_url(first)) == origin(parse_url(second))
    except InvalidInput:
        return False


def is_allowed(address: str, *, host: str, port: int) -> bool:
    found = _unwrapped(ipaddress.ip_address(address))
    if found.is_global and not (found.is_multicast or found.is_reserved or getattr(found, "is_site_local", False)):
        return True
    names = {host.lower(), f"{host.lower()}:{port}", f"[{host.lower()}]:{port}"}
    for entry in settings.OUTBOUND_ALLOW:
        with suppress(ValueError):
            if entry.lower() in names or found in ipaddress.ip_network(entry, strict=False):
                return True
    return False


def _unwrapped(address: Address) -> Address:
    if isinstance(address, ipaddress.IPv6Address):
        if any(address in network for network in _CARRIES_IPV4):
            return ipaddress.IPv4Address(address.packed[-4:])
        return address.sixtofour or address
    return address


def resolve(host: str, port: int, *, trusted: bool, deadline: Deadline) -> list[str]:
    """The addresses to connect to. Connect to these and not to the name, whose next answer could differ."""
    try:
        addresses = [str(ipaddress.ip_address(host))]
    except ValueError:
        try:
            found = deadline.wait_for(lambda: socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        except (OSError, UnicodeError):
            raise CallFailed(f"The name {host} could not be looked up.", cause=Cause.UNAVAILABLE) from None
        addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if not trusted and not all(is_allowed(address, host=host, port=port) for address in addresses):
        raise CallFailed(
            f"{host} is an internal address. The operator can allow it with AGENTDESK_OUTBOUND_ALLOW={host}:{port}.",
            cause=Cause.REFUSED,
        )
    return addresses


def check_host(host: str, port: int, *, trusted: bool) -> None:
    """Tell someone who types an internal address now, not at the first call. An unknown name passes for now."""
    try:
        if not trusted:
            resolve(host, port, trusted=False, deadline=Deadline(2))
    except CallFailed as failure:
        if failure.cause is Cause.REFUSED:
            raise InvalidInput(str(failure)) from None


def check_url(url: str, *, trusted: bool) -> None:
    _, host, port = origin(parse_url(url))
    check_host(host, port, trusted=trusted)

"""Handing one message to a mail server: to all of its recipients, or to none."""

import ipaddress
import smtplib
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from email import policy
from email.message import EmailMessage
from email.utils import formatdate, parseaddr
from typing import Any

from agentdesk.core.values import digest
from connectors.drivers.base import Target
from connectors.outbound.addresses import resolve
from connectors.outbound.client import tls_context
from connectors.outcomes import CallFailed, Cause
from connectors.specs.kinds import EmailConnector
from connectors.specs.values import reveal


class _Server(smtplib.SMTP):
    """Connects to a checked address, and never outlives the deadline."""

    def __init__(self, target: Target[EmailConnector], cleanup: ExitStack) -> None:
        self._target, self._cleanup = target, cleanup
        super().__init__(reveal(target.spec.host), target.spec.port, local_hostname=socket.gethostname())

    def _get_socket(self, host: str, port: int, timeout: float) -> socket.socket:
        deadline = self._target.deadline
        for address in resolve(host, port, trusted=self._target.trusted, deadline=deadline):
            try:
                plain = self._cleanup.enter_context(socket.create_connection((address, port), deadline.left()))
            except OSError:
                continue
            self._cleanup.enter_context(deadline.cutting(plain.fileno()))
            self.is_local = ipaddress.ip_address(address).is_loopback
            secure = self._target.spec.security == "tls"
            return tls_context().wrap_socket(plain, server_hostname=host) if secure else plain
        raise ConnectionError


@contextmanager
def session(target: Target[EmailConnector]) -> Iterator[smtplib.SMTP]:
    spec = target.spec
    with ExitStack() as cleanup:
        try:
            server = _Server(target, cleanup)
            cleanup.callback(server.close)
            if spec.security == "starttls":
                server.starttls(context=tls_context())
            server.ehlo_or_helo_if_needed()
            if spec.username and spec.security == "none" and not server.is_local:
                raise CallFailed("A password is not sent over a network without TLS.", cause=Cause.REFUSED)
            if spec.username:
                server.login(reveal(spec.username), target.secret(spec.password))
            yield server
        except smtplib.SMTPNotSupportedError:
            message = f"{target.name} does not offer the encryption or the sign-in that the connector asks for."
            raise CallFailed(message, cause=Cause.REFUSED) from None
        except smtplib.SMTPAuthenticationError as error:
            raise _refusal(target.name, "the sign-in", error.smtp_code) from None
        except OSError:
            raise CallFailed(f"The mail server of {target.name} is not answering.", cause=Cause.UNAVAILABLE) from None
        with suppress(OSError):
            server.quit()


def deliver(target: Target[EmailConnector], fields: dict[str, Any], key: str) -> dict[str, Any]:
    sender = reveal(target.spec.sender)
    message = _compose(sender, fields, key)
    with session(target) as server:
        _expect(target.name, "the sender", server.mail(parseaddr(sender)[1])[0])
        for address in dict.fromkeys(fields["to"] + fields["cc"]):
            _expect(target.name, f"the recipient {address}", server.rcpt(address)[0])
        try:
            code = server.data(message.as_bytes())[0]
        except smtplib.SMTPDataError as error:
            code = error.smtp_code
        except OSError:
            code = -1
        if code < 200:
            raise CallFailed(f"{target.name} did not say whether it took the message.", cause=Cause.UNCERTAIN)
        _expect(target.name, "the message", code)
    return {"message_id": str(message["Message-ID"])}


def _compose(sender: str, fields: dict[str, Any], key: str) -> EmailMessage:
    message = EmailMessage(policy.SMTP.clone(cte_type="7bit", max_line_length=200))
    message["From"], message["To"], message["Subject"] = sender, ", ".join(fields["to"]), fields["subject"]
    if fields["cc"]:
        message["Cc"] = ", ".join(fields["cc"])
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = f"<{digest(key)[:32]}@{parseaddr(sender)[1].rpartition('@')[2]}>"
    message.set_content(fields["body"])
    return message


def _expect(name: str, what: str, code: int) -> None:
    if not 200 <= code < 300:
        raise _refusal(name, what, code)


def _refusal(name: str, what: str, code: int) -> CallFailed:
    cause = Cause.REFUSED if code >= 500 else Cause.UNAVAILABLE
    return CallFailed(f"{name} did not accept {what} (SMTP {code}), so nothing was sent.", cause=cause)

"""A local TLS server that only notes what clients are willing to tell it."""

import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def certificate(path, host):
    """Write a self-signed certificate and its key. A client can name the same file as its authority."""
    key, name, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=test"),
        datetime.now(UTC),
    )
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), False)
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + secret)
    return path


@contextmanager
def listening(certificate_file, *, greet=lambda plain: None):
    """Yield the port, and a list of the first bytes of each client that accepted the certificate."""
    context, heard = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), []
    context.load_cert_chain(certificate_file)

    def handle(plain: socket.socket, *_):
        with suppress(OSError):
            plain.settimeout(10)
            greet(plain)
            with context.wrap_socket(plain, server_side=True) as secure:
                if said := secure.recv(4096):
                    heard.append(said)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handle) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_address[1], heard
        finally:
            server.shutdown()

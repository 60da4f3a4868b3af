import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from agentdesk.core.errors import InvalidInput
from connectors.drivers import smtp
from connectors.outcomes import CallFailed, Cause
from tests.connectors.mail import mail_server
from tests.connectors.peers import connect, make_tool, prepare, run

LETTER = {"to": "ann@example.com", "cc": ["bo@example.com"], "subject": "Grüße", "body": "One\n.\nTwo €"}


def mailer(mailbox, **spec):
    place = {"host": "127.0.0.1", "port": mailbox.port, "security": "none", "sender": "Desk <desk@example.com>"}
    return connect(kind="email", **{**place, **spec})


def tool(connector, action):
    return make_tool(connector, {"action": action}, risk="read" if action == "get_draft" else "high_stakes")


def cause_of(*arguments, **options):
    with pytest.raises(CallFailed) as caught:
        run(*arguments, **options)
    return caught.value.cause


@pytest.fixture
def mailbox(db):
    with mail_server() as mailbox:
        yield mailbox


def test_a_message_arrives_as_written(mailbox):
    reply = run(tool(mailer(mailbox), "send"), LETTER)
    [message] = mailbox.messages
    assert (message["Subject"], message.get_content().splitlines()) == ("Grüße", ["One", ".", "Two €"])
    assert (mailbox.recipients, message["Message-ID"]) == (
        [["ann@example.com", "bo@example.com"]],
        reply.body["message_id"],
    )


@pytest.mark.parametrize(
    "wrong",
    [
        {"subject": "Hi\r\nBcc: x@example.com"},
        {"subject": "=?utf-8?q?Hi=0D=0AReply-To:_x@example.com?="},
        {"to": "a@example.com, b@example.com"},
        {"cc": "=?utf-8?B?Ym9zcw==?=@example.com"},
        {"to": []},
    ],
)
def test_text_cannot_add_a_recipient(mailbox, wrong):
    with pytest.raises(InvalidInput):
        prepare(tool(mailer(mailbox), "send"), {**LETTER, **wrong})


@pytest.mark.parametrize(
    ("copy", "cause"),
    [
        ("nobody@example.com", Cause.REFUSED),
        ("busy@example.com", Cause.UNAVAILABLE),
        ("a@other.example", Cause.REFUSED),
    ],
)
def test_a_message_goes_to_everyone_or_to_nobody(mailbox, copy, cause):
    assert cause_of(tool(mailer(mailbox, allowed_domains=["Example.com"]), "send"), {**LETTER, "cc": copy}) is cause
    assert mailbox.messages == []


def test_sending_can_only_be_high_stakes(mailbox):
    with pytest.raises(InvalidInput, match="must be high_stakes"):
        make_tool(mailer(mailbox), {"action": "send"}, risk="reversible")


def test_a_draft_is_its_owners_and_can_be_discarded(mailbox, requester, outsider):
    connector = mailer(mailbox)
    drafts = [run(tool(connector, "draft"), LETTER, user=requester).body["id"] for _ in range(2)]
    which = {"draft_id": drafts[0]}
    assert drafts[0] == drafts[1]
    assert cause_of(tool(connector, "get_draft"), which, user=outsider) is Cause.NOT_FOUND
    assert run(tool(connector, "discard_draft"), which, user=requester).body["status"] == "discarded"
    assert cause_of(tool(connector, "send_draft"), which, user=requester) is Cause.PRECONDITION
    assert mailbox.messages == []


def test_a_draft_whose_reply_was_lost_is_uncertain_and_cannot_go_twice(mailbox, requester):
    connector, mailbox.hang_up = mailer(mailbox), True
    which = {"draft_id": run(tool(connector, "draft"), LETTER, user=requester).body["id"]}
    causes = [cause_of(tool(connector, "send_draft"), which, user=requester) for _ in range(2)]
    assert (causes, len(mailbox.messages)) == ([Cause.UNCERTAIN, Cause.PRECONDITION], 1)


def test_starttls_is_never_dropped(mailbox):
    assert cause_of(tool(mailer(mailbox, security="starttls"), "send"), LETTER) is Cause.REFUSED


def test_it_signs_in_over_starttls_to_a_server_that_it_trusts(db, tmp_path, monkeypatch):
    key, name, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=mail"),
        datetime.now(UTC),
    )
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    pem = serialization.Encoding.PEM
    (bundle := tmp_path / "server.pem").write_bytes(
        builder.sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(bundle)

    def check(server, session, envelope, mechanism, given):
        return AuthResult(success=given.password == b"right password", handled=False)

    with mail_server(tls_context=context, authenticator=check, auth_required=True) as mailbox:

        def sender(password):
            return tool(mailer(mailbox, security="starttls", username="desk", password=password), "send")

        assert cause_of(sender("right password"), LETTER) is Cause.UNAVAILABLE
        monkeypatch.setattr(smtp, "tls_context", lambda: ssl.create_default_context(cafile=bundle))
        assert cause_of(sender("wrong password"), LETTER) is Cause.REFUSED
        run(sender("right password"), LETTER)
        assert len(mailbox.messages) == 1

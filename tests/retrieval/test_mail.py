import struct
from email.message import EmailMessage
from io import BytesIO

import pytest
from compressed_rtf import compress
from oxmsg.domain import constants as ids
from oxmsg.storage import Storage, Stream
from PIL import Image, ImageDraw

from retrieval.parsing import isolation, parse
from retrieval.parsing.formats import parse_here
from retrieval.parsing.outlook import read_message


def mail(subject, text, **options):
    message = EmailMessage()
    message["Subject"] = subject
    message.set_content(text, **options)
    return message


def read(parsed):
    return [(*block.headings, block.text) for block in parsed.blocks]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be"])
def test_a_mail_reads_the_same_however_an_editor_saved_it(encoding):
    source = "Subject: Fees\nContent-Type: text/plain; charset=iso-8859-2\n\nŁódź pays 5."
    assert parse_here("a.eml", source.encode(encoding)).blocks[-1].text == "Łódź pays 5."


@pytest.mark.parametrize(
    ("declared", "text", "encoding"),
    [
        ("iso-8859-1", "“£40”", "cp1252"),
        ("iso-8859-2", "Łódź", "iso8859-2"),
        ("us-ascii", "Zoë", "utf-8"),
        ("utf-8", "Gebühr für Rückgabe", "cp1252"),
        ("unknown-8bit", "Zoë", "utf-8"),
        ("gb2312", "退货", "gbk"),
    ],
)
def test_a_body_is_read_in_the_charset_that_it_names(declared, text, encoding):
    source = f"Content-Type: text/plain; charset={declared}\n\n{text}".encode(encoding)
    assert parse_here("a.eml", source).text == text


def test_a_table_is_read_from_the_html_form_of_a_body():
    message = mail("Fees", "Zone\nFee\nEU\n5")
    message.add_alternative("<table><tr><td>Zone<td>Fee<tr><td>EU<td>5</table>", subtype="html")
    assert read(parse_here("a.eml", message.as_bytes())) == [("Subject: Fees",), ("Zone: EU | Fee: 5",)]


def test_every_part_is_read_or_named():
    message = mail("Fees", "See below.")
    message.add_attachment(mail("Old fees", "It was 4."))
    message.add_attachment("Now it is 5.", disposition="inline")
    message.add_attachment(b"\x00\x01", maintype="application", subtype="zip")
    parsed = parse_here("a.eml", message.as_bytes())
    assert read(parsed)[1:] == [
        ("See below.",),
        ("Now it is 5.",),
        ("Attachment message.eml", "Subject: Old fees"),
        ("Attachment message.eml", "It was 4."),
    ]
    assert [each.partition(". ")[0] for each in parsed.warnings] == ["The attachment unnamed.zip was left out"]


def stored(path, head, properties, *inner):
    """One folder of an MSG file."""
    table, streams = bytes(head), []
    for number, value in properties.items():
        kind, content = (0x1F, value.encode("utf-16-le")) if isinstance(value, str) else (0x102, value)
        table += struct.pack("<HH4xQ", kind, number, len(content))
        streams.append(Stream(f"__substg1.0_{number:04X}{kind:04X}", content))
    return Storage(path, (Stream("__properties_version1.0", table), *streams), inner)


def test_an_outlook_mail_has_its_html_body_and_what_is_attached():
    older = stored("__substg1.0_3701000D", 24, {ids.PID_SUBJECT: "Old fees", ids.PID_BODY: "It was 4."})
    table = {ids.PID_ATTACH_LONG_FILENAME: "fees.csv", ids.PID_ATTACH_DATA_BINARY: b"Zone,Fee\nEU,5"}
    parsed = read_message(
        stored(
            "",
            32,
            {ids.PID_SUBJECT: "Fees", ids.PID_HTML: b"<p>See the <b>table</b>."},
            stored("__recip_version1.0_#0", 8, {ids.PID_DISPLAY_NAME: "Ann", ids.PID_SMTP_ADDRESS: "ann@example.com"}),
            stored("__attach_version1.0_#0", 8, table),
            stored("__attach_version1.0_#1", 8, {ids.PID_DISPLAY_NAME: "Old"}, older),
            stored("__attach_version1.0_#2", 8, {ids.PID_DISPLAY_NAME: "Plan"}),
        )
    )
    assert read(parsed) == [
        ("Subject: Fees\nTo: Ann <ann@example.com>",),
        ("See the table.",),
        ("Attachment fees.csv", "Zone: EU | Fee: 5"),
        ("Attachment Old", "Subject: Old fees"),
        ("Attachment Old", "It was 4."),
    ]
    assert parsed.warnings == ["The attachment Plan was left out. It is a link or an embedded object."]


def test_an_outlook_mail_may_have_its_body_only_as_rtf():
    body = compress(rb"{\rtf1\ansi The fee is 5.\par}")
    assert read_message(stored("", 32, {ids.PID_RTF_COMPRESSED: body})).text == "The fee is 5."


@pytest.mark.parametrize(
    ("name", "words"),
    [("fake-email-utf-16.eml", "- Roses are red"), ("fake-email-attachment.msg", "Hey this is a fake attachment!")],
)
def test_real_mails(shared_data, name, words):
    text = parse_here(name, (shared_data / "documents" / "unstructured" / name).read_bytes()).text
    assert (words in text, "Content-Type" in text) == (True, False)


def test_pictures_in_a_mail_are_read_and_marked():
    picture = Image.new("RGB", (900, 400), "white")
    ImageDraw.Draw(picture).text((40, 150), "The deposit is returned in May", "black", font_size=48)
    picture.save(content := BytesIO(), "png")
    message = mail("Deposit", "See the picture.")
    message.add_attachment(content.getvalue(), maintype="image", subtype="png", disposition="inline")
    message.add_attachment(content.getvalue(), maintype="image", subtype="png", filename="scan.png")
    assert [
        (block.headings, block.ocr, block.text) for block in parse_here("a.eml", message.as_bytes()).blocks[1:]
    ] == [
        ((), False, "See the picture."),
        ((), True, "The deposit is returned in May"),
        (("Attachment scan.png",), True, "The deposit is returned in May"),
    ]


def with_picture(content):
    message = mail("Fees", "The fee is 5.")
    message.add_attachment(content, maintype="image", subtype="png", disposition="inline")
    return message.as_bytes()


@pytest.fixture
def png():
    Image.effect_noise((400, 400), 50).save(file := BytesIO(), "PNG")
    return file.getvalue()


def test_a_damaged_picture_does_not_lose_its_mail(png):
    parsed = parse_here("a.eml", with_picture(b"\0\1\2\3".join(png.rsplit(b"IDAT", 1))))
    assert (parsed.blocks[-1].text, len(parsed.warnings)) == ("The fee is 5.", 1)


def test_a_reading_says_whether_it_was_cut_short(png, monkeypatch):
    monkeypatch.setattr(
        isolation, "_CHILD", f"import time; time.monotonic = iter(range(0, 10**9, 10**4)).__next__; {isolation._CHILD}"
    )
    assert [parse("a.eml", with_picture(each)).is_cut_short for each in (png, b"damaged")] == [True, False]

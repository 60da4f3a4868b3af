import base64
import hashlib

import pytest

from retrieval.parsing import Unreadable
from retrieval.parsing.blocks import Parsed
from retrieval.parsing.formats import parse_here
from retrieval.parsing.noise import drop_noise

CZECH, RUSSIAN = "Vrácení zboží je možné do třiceti dnů.", "Возврат товара возможен в течение тридцати дней."
SAMPLES = [
    (CZECH, "cp1250"),
    (CZECH, "iso8859-2"),
    ("Zwrot towaru jest możliwy w ciągu trzydziestu dni. Opłata: 25 zł.", "cp1250"),
    ("İade süresi otuz gündür. Değişim ücretsiz yapılır.", "cp1254"),
    ("A termék harminc napon belül visszaküldhető. Az ügyfél fizeti a díjat.", "cp1250"),
    ("The fee is €25 per order.", "cp1252"),
    ("She said “no refunds” – it’s final.", "cp1252"),
    ("Meet at the café at noon.", "cp1252"),
    ("Meno;Mesto\n\nĽubomír Kováč;Žilina", "cp1250"),
    ("Név;Város\n\nSzőke Ödön;Győr\n\nTóth Éva;Pécs", "cp1250"),
    ("Item,Price\n\nTea,£5\n\nCake,£3", "cp1252"),
    ("id,name\n\n1,Zoë\n\n2,René", "cp1252"),
    (RUSSIAN, "cp1251"),
    (RUSSIAN, "koi8-r"),
    ("Η επιστροφή γίνεται εντός τριάντα ημερών.", "cp1253"),
    ("返品は三十日以内に受け付けます。", "cp932"),
    ("退货期限为三十天，运费由客户承担。", "gbk"),
    ("반품은 삼십 일 이내에 가능합니다.", "cp949"),
    *((CZECH, encoding) for encoding in ("utf-16", "utf-16-le", "utf-16-be", "utf-32")),
]
BLOB = base64.encodebytes(bytes(range(256)) * 3).decode()


@pytest.mark.parametrize(("text", "encoding"), SAMPLES)
def test_a_short_text_is_read_in_its_own_encoding(text, encoding):
    parsed = parse_here("a.txt", text.encode(encoding))
    assert (parsed.text, parsed.warnings) == (text, [])


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [("", "utf-8"), ("", "cp1250"), ("windows-1250", "cp1250"), ("utf-8", "cp1250"), ("iso-8859-1", "utf-8")],
)
def test_a_page_is_read_whatever_charset_it_declares(declared, encoding):
    assert parse_here("a.html", f'<meta charset="{declared}"><p>{CZECH}'.encode(encoding)).text == CZECH


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (b"Price \xa35 per day.", "Price £5 per day."),
        (b"Caf\xe9 fee: 5 \x80", "Café fee: 5 €"),
        (b"Refunds take 30 days.\r\n\x1a", "Refunds take 30 days."),
    ],
)
def test_an_odd_byte_does_not_spoil_a_text(content, text):
    assert parse_here("a.txt", content).text == text


def test_the_end_of_a_long_file_counts_for_its_encoding():
    assert parse_here("a.txt", ("Plain words. " * 20_000 + CZECH).encode()).text.endswith(CZECH)


@pytest.mark.parametrize("content", [CZECH.encode() + b" \xe9 5", "It’s 20 € a day ".encode() + b"\xe9 5"])
def test_a_poor_guess_is_never_silent(content):
    assert any("encoding is unclear" in each or "garbled" in each for each in parse_here("a.txt", content).warnings)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (BLOB.encode(), "only noise"),
        (RUSSIAN.encode().decode("latin-1").encode(), "only noise"),
        (RUSSIAN.encode() + b" \xe9 5", "any one encoding"),
    ],
    ids=["base64", "mojibake", "two encodings"],
)
def test_a_file_of_noise_is_refused(content, cause):
    with pytest.raises(Unreadable, match=cause):
        parse_here("a.txt", content)


@pytest.mark.parametrize(
    "noise",
    [
        BLOB,
        "\ufffd\ufffd\ufffd \ufffd\ufffd 5",
        "\ue001\ue002 \ue003\ue004",
        "(cid:3)(cid:7)",
        RUSSIAN.encode().decode("cp1251", "replace"),
    ],
)
def test_noise_is_left_out_and_its_place_is_named(noise):
    parsed = Parsed()
    for parsed.page, text in enumerate(["Fees are low.", noise], 1):
        parsed.add(text)
    drop_noise(parsed)
    assert (parsed.text, parsed.warnings) == ("Fees are low.", ["Garbled text or encoded data was left out on page 2."])


@pytest.mark.parametrize(
    "text",
    [
        *dict(SAMPLES),
        " ".join(hashlib.sha256(bytes([number])).hexdigest() for number in range(9)),
        "ACGT" * 200,
        "\uf0a8 Yes \uf0a8 No",
        "«IRMÃ», « été », Сіль і Рік, ×½, ÅÄÖ",
        "if (a[i] != b[j]) { x += y/z; } // ┌──┬──┐",
    ],
)
def test_ordinary_text_is_not_noise(text):
    parsed = parse_here("a.txt", text.encode())
    assert (parsed.text, parsed.warnings) == (text, [])


def test_bad_json_lines_beyond_the_first_ten_are_counted():
    warnings = parse_here("a.jsonl", b'{"id": 1}\n' + b"{broken\n" * 25).warnings
    assert warnings[9:] == [
        "Line 11 is not valid JSON, and was left out.",
        "Further lines that are not valid JSON, and were left out: 15.",
    ]


@pytest.mark.parametrize(
    ("name", "source", "read"),
    [
        ("a.json", '{"rows": [{"id": 1}, {"fee": 5}]}', ["rows[1].id: 1 | rows[2].fee: 5"]),
        ("a.json", '// Fees\n[{"id": 1}, {"fee": 5}]', ["id: 1", "fee: 5"]),
        ("a.json", r'{"id": "\u001b[32mA\u001b[0m"}', ["id: A"]),
        ("a.csv", "```csv\nZone,Fee\nEU,5\n```\n", ["Zone: EU | Fee: 5"]),
    ],
)
def test_records_stay_apart_and_lose_what_was_copied_with_them(name, source, read):
    assert [block.text for block in parse_here(name, source.encode()).blocks] == read


def test_broken_json_is_refused_with_its_line():
    with pytest.raises(Unreadable, match="line 3"):
        parse_here("a.json", b'{\n "tags": [\n  "a" "b",\n  "c"\n ]\n}')

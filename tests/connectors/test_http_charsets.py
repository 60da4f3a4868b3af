import httpx2
import pytest

from connectors.drivers.http.replies import interpret
from connectors.outbound import Response


@pytest.mark.parametrize(
    ("charset", "encoding"),
    [
        *(("", encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le")),
        ("iso-8859-2", "iso-8859-2"),
        ("utf-16", "utf-16-le"),
        *((charset, "utf-8") for charset in ("unknown", "hex")),
    ],
)
def test_a_reply_is_read_in_its_charset(charset, encoding):
    headers = httpx2.Headers({"content-type": "application/json" + f"; charset={charset}" * bool(charset)})
    response = Response("https://shop.example", 200, headers, '{"city": "Łódź"}'.encode(encoding))
    assert interpret("Shop", response, writes=True).body == {"city": "Łódź"}

"""References are followed inside their own document, and nowhere else."""

import pytest

from connectors import schemas
from tests.connectors.peers import Peer

ROOT = {
    "$defs": {
        "a/b c": {"type": "integer", "title": "Count"},
        "size": {"oneOf": [{"const": "S"}, {"const": "M"}]},
        "loop": {"$ref": "#/$defs/loop"},
        "limit": 3,
    },
    "properties": {"lines": {"items": {"anyOf": [{"$ref": "#/$defs/a~1b%20c"}, {"type": "null"}]}}},
}
COUNT = ROOT["$defs"]["a/b c"]


@pytest.mark.parametrize(
    ("reference", "found"),
    [
        ("#", ROOT),
        ("#/$defs/a~1b%20c", COUNT),
        ("#/$defs/size/oneOf/1", {"const": "M"}),
        *((broken, None) for broken in ("", "#a", "#/no", "#/$defs/size/oneOf/x", "#/$defs/limit/x", "a.json#/$defs")),
    ],
)
def test_lookup(reference, found):
    assert schemas.lookup(ROOT, reference) == found


def test_a_remote_reference_is_never_fetched():
    with Peer() as peer:
        asked = []
        peer.answer = lambda request: asked.append(request) or (200, COUNT)
        remote = {"$ref": f"http://{peer.address}/count.json"}
        assert (schemas.resolved(remote, ROOT), schemas.plain(remote, ROOT)) == (remote, {})
        assert (schemas.alternatives(remote, ROOT), schemas.flat(remote, ROOT)["type"]) == ([], None)
    assert not asked


@pytest.mark.parametrize(
    ("schema", "plain"),
    [
        ({"$ref": "#/properties/lines/items", "title": "Mine"}, {"type": "integer", "title": "Mine"}),
        ({"$ref": "#/$defs/size"}, {"enum": ["S", "M"]}),
        ({"type": ["null", "number"]}, {"type": "number"}),
        ({"$ref": "#/$defs/loop"}, {}),
    ],
)
def test_plain_takes_the_wrapping_off(schema, plain):
    assert schemas.plain(schema, ROOT) == plain


def test_alternatives_at_a_place():
    assert schemas.alternatives(ROOT, ROOT, ("lines", 0)) == [{"type": "null"}, COUNT]

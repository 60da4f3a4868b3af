"""Intercom itself is not called. A local server judges each request by its description, and answers from it."""

import pytest

from connectors.models import Tool
from tests.connectors.described import Description


class Intercom:
    """Replies are the description's own examples, with the changes made so far laid over them."""

    def __init__(self, description):
        self.description, self.objections, self.changes = description, [], {}

    def __call__(self, request):
        if problems := self.description.objections(request):
            self.objections.append((request.path, problems))
            return 400, {}
        path = self.description.operation(request).split()[1]
        reply = self.description.document["paths"][path][request.method.lower()]["responses"]["200"]
        example = next(iter(reply["content"]["application/json"]["examples"].values()))["value"]
        changed = self.changes.setdefault(tuple(request.path.split("/")[1:3]), {"open": True})
        if request.method == "PUT":
            changed |= request.json
        elif request.path.endswith("/parts"):
            changed["open"] = request.json["message_type"] == "open"
        if path.endswith("/search"):
            more = "pagination" not in request.json
            return 200, {**example, "pages": {"next": {"starting_after": "cursor"}} if more else {}}
        return 200, {**example, **changed}


@pytest.fixture
def intercom(shared_data, peer, office, requester):
    peer.answer = Intercom(Description(shared_data / "openapi/intercom/api.intercom.io.yaml"))
    requester.attributes = {"intercom_admin_id": 991267}
    requester.save()
    office.install("intercom", url=peer.url, token="an-access-token")
    return peer.answer


def test_every_tool_sends_what_the_description_asks_for(office, intercom, peer):
    contact = {"contact_id": "6762f0dd1bb69f9f2193bb83"}
    office.do("intercom_find_contacts", email="ann@example.com")
    assert office.do("intercom_list_conversations", **contact)["result"][0]["status"] in {"open", "closed"}

    name = office.do("intercom_get_contact", **contact)["result"]["name"]
    office.finish(office.undo(office.do("intercom_update_contact", **contact, name="Ann")))
    assert office.do("intercom_get_contact", **contact)["result"]["name"] == name != "Ann"

    for noun in ("conversation", "ticket"):
        which = {f"{noun}_id": "503"}
        closing = office.do(f"intercom_close_{noun}", **which)
        assert closing["changes"] == {"ticket.status": {"before": "open", "after": "closed"}}
        office.finish(office.undo(closing))
        record = office.do(f"intercom_get_{noun}", **which)["result"]
        assert record["status"] == "open" and record["updated_at"].startswith("20")

    office.do("intercom_reply", conversation_id="503", text="Is 1 < 2?\nYes & no.")
    [reply] = [request.json for request in peer.received if request.path.endswith("/reply")]
    assert (reply["body"], reply["admin_id"]) == ("Is 1 &lt; 2?<br>Yes &amp; no.", "991267")

    assert intercom.objections == []
    assert {request.headers["Intercom-Version"] for request in peer.received} == {"2.14"}
    assert not Tool.objects.filter(actions=None).exists()

"""Nothing that was meant for staff reaches a customer or their model, whatever becomes of a request."""

import pytest

from approvals.models import Status
from tests.support.markers import Planted
from tests.support.scripted_model import ScriptedModel


@pytest.fixture(params=["guided", "model"])
def planted(request, shop, drain, settings):
    with ScriptedModel() as model:
        yield Planted(shop, drain, settings, model if request.param == "model" else None)


@pytest.mark.timeout(600)
def test_no_marker_is_in_any_reply_page_or_prompt(planted, api):
    statuses, told_to_staff = set(), set()
    reviewer = api(planted.desk.reviewer)
    for moment in planted.moments():
        action, chat = f"actions/{moment.action.pk}/", f"conversations/{moment.conversation}/"
        statuses.add(planted.get(action)["status"])
        for route in (f"runs/{moment.run}/", chat, f"{chat}messages/", "actions/", "conversations/"):
            assert "detail" not in planted.get(route)
        planted.post(f"{action}decisions/", verdict="approve", digest="an old one")
        planted.post(f"{action}comments/", text=" ")
        if not moment.action.is_open:
            planted.post(f"{action}cancel/")
        page = planted.customer.client.get(f"/customer/chat/{moment.conversation}/")
        assert page.status_code == 200
        heard = [each.everything for each in planted.model.heard] if planted.model else []
        for text in (page.text, *(reply.text for reply in planted.replies), *heard):
            assert planted.markers_in(text) == [], (moment.name, text)
        planted.replies.clear()
        told_to_staff.update(map(str.lower, planted.markers_in(reviewer.get(f"/api/v1/{action}").text)))

    assert statuses == set(Status.values)
    planted_words = ("rule", "message", "limit", "group", "person", "comment", "reason", "policy", "error", "reply")
    assert told_to_staff >= {f"zq{each}" for each in planted_words}
    assert not planted.model or "The user is a customer" in planted.model.heard[0].everything

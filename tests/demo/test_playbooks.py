"""The demo's playbooks, against the sample store."""

import pytest

from agentdesk.chat.models import Playbook, Run
from agentdesk.chat.offers import Offer
from agentdesk.core.models import User
from agentdesk.runs import control
from agentdesk.runs.playbooks import inputs, starting
from agentdesk.runs.requests import TYPED
from approvals.models import Action
from tests.support.proposing import approve


@pytest.fixture
def start(records, drain, settings):
    settings.RUN_PARALLEL_STEPS = 1  # Other threads cannot see into a test's transaction.

    def begin(name, as_form=False, **given):
        user, playbook = User.objects.get(username="requester"), Playbook.objects.get(name=name)
        run = starting.start(playbook=playbook, user=user, inputs=given, origins=TYPED, as_form=as_form)
        drain()
        return Run.objects.get(pk=run.pk)

    return begin


def test_every_input_that_names_a_record_is_picked_from_a_list(start):
    found = {}
    for playbook in Playbook.objects.all():
        pickers = Offer(start(playbook.name, as_form=True).steps.get()).pickers
        found[playbook.name] = {name: len(pickers[name].options) > 1 for name in inputs.record_names(playbook)}
    assert found == {
        "churn_outreach": {},
        "handle_invoice": {"invoice_id": True},
        "onboard_customer": {"customer_id": True},
    }


def test_an_invoice_left_halfway_is_paid_once_its_match_is_undone(start, client, drain):
    control.stop(run=(first := start("handle_invoice", invoice_id="INV-8472")))
    match, refused = (
        Action.objects.get(run_id=first.pk, status="succeeded"),
        start("handle_invoice", invoice_id="INV-8472"),
    )
    client.force_login(match.requester)
    page, undo = client.get(refused.conversation.get_absolute_url()).text, f"/requests/{match.pk}/undo/"
    assert all(words in page for words in ("Handle invoice: INV-8472", "The invoice is already matched.", undo))

    client.post(undo)
    drain()
    again = start("handle_invoice", invoice_id="INV-8472")
    approve(Action.objects.get(run_id=again.pk, status="awaiting_review"), "reviewer")
    drain()
    assert Run.objects.get(pk=again.pk).status == "finished"

"""Renaming, deleting, pruning and exporting, where there is an embed."""

import pytest

from agentdesk.chat.embedded import sessions
from agentdesk.core.errors import Conflict
from agentdesk.workspace import removal
from agentdesk.workspace.applying import apply_data, apply_text
from agentdesk.workspace.exporting import export_data, export_text
from agentdesk.workspace.problems import InvalidWorkspace
from agentdesk.workspace.sections import all_sections
from tests.support.customers import SECRET, assertion


def remove(key, name):
    return removal.remove(section=all_sections()[key], name=name, actor=None)


def test_it_follows_the_renaming_of_its_agent_and_groups(shop):
    customer = shop.customer()
    apply_text("{groups: [{name: buyers, renamed_from: customers}], agents: [{name: till, renamed_from: desk}]}")
    [embed] = export_data()["embeds"]
    assert (embed["agent"], embed["groups"]) == ("till", ["buyers"])
    assert sessions.resume(customer.token)[1].agent.name == "till"
    assert shop.desk.refund(user=customer.user, channel="chat").status == "awaiting_review"


def test_renaming_it_keeps_its_customers_and_says_what_the_site_must_change(shop):
    customer = shop.customer()
    [change] = apply_text("embeds: [{name: store, renamed_from: site}]").changes
    assert "`aud: store`" in change.consequences[0] and "/embed/store/launcher.js" in change.consequences[0]
    assert shop.knock(embed="store", assertion=assertion()).status_code == 401
    assert shop._let_in(shop.knock(embed="store", assertion=assertion(aud="store"))).user == customer.user


@pytest.mark.parametrize(
    ("key", "name", "said"),
    [
        ("groups", "customers", "embed site, whose customers are in it"),
        ("groups", "visitors", "embed site, whose visitors are in it"),
        ("agents", "desk", "needed by the embed site"),
    ],
)
def test_what_it_uses_cannot_be_deleted_before_it(shop, key, name, said):
    shop.visitor()
    with pytest.raises(Conflict, match=said):
        remove(key, name)
    assert "1 visitor will be shut out for good" in " ".join(remove("embeds", "site").losses)
    remove(key, name)


def test_pruning_leaves_it_and_refuses_to_take_its_agent(shop):
    data = {key: entries for key, entries in export_data().items() if key != "embeds"}
    assert not apply_data(data, prune=True).changes
    with pytest.raises(InvalidWorkspace, match="agent desk cannot be pruned: it is needed by the embed site"):
        apply_data({**data, "agents": []}, prune=True)


def test_its_export_has_no_secret_and_changes_nothing_and_a_check_saves_nothing(shop):
    shop.configure(previous_secret=f"older than {SECRET}", anonymous_groups=["visitors"], messages_per_day=5)
    exported = export_text()
    assert SECRET not in exported and not apply_text(exported).changes
    report = apply_text(
        "embeds: [{name: site, secret: another-secret-of-some-length}, {name: b, agent: desk}]", check=True
    )
    assert len(report.changes) == 2 and "another-secret" not in repr(report)
    assert export_text() == exported and shop.customer()

"""What cited a file follows it when it moves, and a copy is known by its name."""

from importlib import import_module

import pytest
from django.db import connection

from approvals.display.presentation import Viewer
from approvals.models import Action
from approvals.text.basis import Basis
from retrieval.citations import show
from retrieval.documents import delete_documents
from retrieval.models import Document, Passage
from retrieval.resemblance import file_name
from tests.retrieval.test_restrictions import EDITED, PAY, limit, share  # noqa: F401
from tests.retrieval.test_sources import connect, resync, site  # noqa: F401

in_sources = pytest.mark.parametrize("share", ["folder", "bucket"], indirect=True)


def cite(name):
    return Passage.objects.get(version__document__name=name).pk


def keeps(user, passage):
    return Viewer(user).clearance.allows(Basis(frozenset([passage])), Action())


def delete(name):
    delete_documents(documents=Document.objects.filter(name=name), actor=None)


@in_sources
def test_what_cited_a_file_follows_it_through_moves_and_edits(share, requester, reviewer):  # noqa: F811
    menu, pay = cite("menu.txt"), cite("board/pay.txt")
    share.move("menu.txt", "lunch.txt")
    share.move("board/pay.txt", "pay.txt")
    share.sync()
    assert (keeps(requester, menu), keeps(reviewer, pay), keeps(requester, pay)) == (True, True, False)
    share.write("lunch.txt", "Stew is served on Mondays.")
    share.sync()
    share.move("lunch.txt", "dinner.txt")
    share.sync()
    assert keeps(requester, menu)

    limit("dinner.txt", "finance")
    limit("pay.txt")
    assert (keeps(requester, menu), keeps(requester, pay)) == (False, True)
    assert [each.withheld for each in show(viewer=requester, passage_ids=[menu, pay])] == [True, False]


@in_sources
def test_a_move_may_span_two_syncs_and_may_be_taken_back(share, requester):  # noqa: F811
    menu, text = cite("menu.txt"), (share.root / "menu.txt").read_text()
    (share.root / "menu.txt").unlink()
    share.sync()
    assert not keeps(requester, menu)
    share.write("lunch.txt", text)
    share.sync()
    assert keeps(requester, menu)
    lunch = cite("lunch.txt")
    share.move("lunch.txt", "menu.txt")
    share.sync()
    assert keeps(requester, menu) and keeps(requester, lunch)


def test_an_open_twin_does_not_open_a_deleted_documents_history(add, requester):
    add("notice.txt", "Pay is under review.")
    add("pay.txt", PAY)
    limit("pay.txt", "finance")
    secret = cite("pay.txt")
    add("pay.txt", "Pay is under review.")
    delete("pay.txt")
    assert not keeps(requester, secret) and show(viewer=requester, passage_ids=[secret])[0].withheld


def test_the_upgrade_finds_earlier_moves(add, requester):
    for name, text in {"old.txt": PAY, "new.txt": PAY, "other.txt": EDITED}.items():
        add(name, text)
    delete("old.txt")
    delete("other.txt")
    Document.objects.update(moved_to=None)
    with connection.cursor() as cursor:
        cursor.execute(import_module("retrieval.migrations.0008_moved_documents").EARLIER_MOVES)
    assert (keeps(requester, cite("old.txt")), keeps(requester, cite("other.txt"))) == (True, False)


def test_the_names_of_copies():
    copies = ["Pay (1)", "pay(2)", "pay[1]", "pay - Copy (2)", "pay copy 3", "Copy of Copy of pay", "pay (3rd copy)"]
    copies += ["pay 2", "pay-1", "pay_1", "pay - Kopie", "Cópia de pay", "pay のコピー", "pay - 副本", "pay (1) (1)"]
    copies += ["pay (Ann's conflicted copy 2026-01-02)", "pay.sync-conflict-20260102-101500-ABC"]
    others = ["payroll", "pay 2027", "pay copyright", "pay (Leeds)", "copy", "(1)"]
    taken = [name for name in copies + others if file_name(f"{name}.pdf").is_taken_from(file_name("pay.md"))]
    assert taken == copies

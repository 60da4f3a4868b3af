from django.contrib.auth.models import Group
from django.db import connection, transaction

from agentdesk.core import snapshot


def stored():
    with connection.cursor() as cursor:
        cursor.execute("SELECT number FROM core_generation WHERE topic = 'workspace' ORDER BY number")
        return cursor.fetchall()


def test_a_transaction_sees_each_of_its_changes_and_writes_one_generation(transactional_db):
    seen, rows = [snapshot.refresh()], [stored()]
    with transaction.atomic():
        for name in "abc":
            Group.objects.create(name=name)
            seen.append(snapshot.refresh())
            rows.append(stored())
    seen.append(snapshot.refresh())
    Group.objects.create(name="d")
    assert len({*seen, snapshot.refresh()}) == 6
    assert rows[0] != rows[1] == rows[2] == rows[3] != stored()


def test_a_change_after_one_that_was_rolled_back_still_counts(transactional_db):
    before = snapshot.refresh()
    with transaction.atomic():
        with transaction.atomic():
            Group.objects.create(name="a")
            transaction.set_rollback(True)
        assert snapshot.refresh() == before
        Group.objects.create(name="b")
    assert snapshot.refresh() != before

"""No page for staff grows with the number of customers."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.crowd import WAITING, add_actions, add_customers, staff_pages


def sizes(pages):
    found = {}
    for name, load in pages.items():
        load()
        with CaptureQueriesContext(connection) as statements:
            response = load()
        assert response.status_code == 200, name
        found[name] = len(statements), len(response.content)
    return found


@pytest.mark.integration
@pytest.mark.timeout(900)
def test_statements_and_bytes_stay_the_same(shop, admin):
    pages = staff_pages(shop, admin)
    assert len(pages) > 80
    add_actions(add_customers(shop, range(WAITING)))
    few = sizes(pages)
    add_customers(shop, range(WAITING, 600))
    many = sizes(pages)
    # A count has more digits, and a time may have moved on.
    assert {n: (few[n], many[n]) for n in pages if many[n][0] > few[n][0] or many[n][1] > few[n][1] + 500} == {}

"""Reading and using the console's pages in tests."""

import lxml.html
from django.test import Client


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def words(response):
    """What a person reads on the page."""
    return " ".join(lxml.html.fromstring(response.content.decode()).text_content().split())


def read(user, path, **query):
    response = signed_in(user).get(path, query)
    assert response.status_code == 200
    return words(response)


def page_of(action):
    return f"/review/{action.pk}/"


def press(user, action, button, **fields):
    response = signed_in(user).post(page_of(action), {"do": button, "digest": action.digest, **fields})
    action.refresh_from_db()
    return response


def listed(user, path="/review/", **query):
    return [view.action for view, _ in signed_in(user).get(path, query).context["rows"]]

"""Which tests run together on one xdist worker, so that what is slow to start is started once."""

from collections import defaultdict

import pytest

# A module joins the first group of which it uses a fixture. These go out first, since they take longest.
_SHARED = {
    "stack": "demo_stack",
    "models": "model",  # Importing the providers' libraries takes seconds.
    "workspaces": "store_server",
    "example": "example",
}


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(items):
    """xdist reads the marks in this same hook, and pytest-django sorts in it, which would split modules."""
    used = defaultdict(set)
    for item in items:
        used[item.path].update(item.fixturenames)
    groups = {}
    for item in items:
        shared = ((rank, name) for rank, (name, fixture) in enumerate(_SHARED.items()) if fixture in used[item.path])
        groups[item.path] = next(shared, (len(_SHARED), f"{item.path.parent.name}.{item.path.stem}"))
        item.add_marker(pytest.mark.xdist_group(groups[item.path][1]))
    yield
    items.sort(key=lambda item: (groups[item.path][0], item.path))

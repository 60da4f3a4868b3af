import pytest


@pytest.fixture
def auditor(make_user):
    return make_user("auditor", "compliance", is_auditor=True)

import pytest
from django.contrib.auth.models import Group
from django.template.loader import render_to_string

from agentdesk.core.paging import Page


@pytest.fixture
def page_at(db, rf):
    Group.objects.bulk_create(Group(name=name) for name in "abcde")
    return lambda query, **options: Page(rf.get(f"/?{query}"), Group.objects.order_by("name"), 2, **options)


@pytest.mark.parametrize(
    ("asked", "names"),
    [("", "ab"), ("2", "cd"), ("3", "e"), ("4", "e"), ("0", "ab"), ("-1", "ab"), ("x", "ab"), ("9" * 30, "ab")],
)
def test_any_page_number_gives_a_page(page_at, asked, names):
    assert "".join(group.name for group in page_at(f"page={asked}")) == names


def test_the_links_keep_the_rest_of_the_query(page_at):
    page = page_at("q=a%26b&page=9", parameter="runs", default=2)
    assert (page.previous_url, page.next_url) == ("?q=a%26b&page=9&runs=1", "?q=a%26b&page=9&runs=3")
    assert (page_at("").previous_url, page_at("page=3").next_url) == ("", "")


@pytest.mark.parametrize(("uncounted", "words", "statements"), [(True, "Page 2<", 1), (False, "Page 2 of 3<", 2)])
def test_a_list_is_counted_only_to_show_its_length(page_at, django_assert_num_queries, uncounted, words, statements):
    with django_assert_num_queries(statements):
        assert words in render_to_string("core/pager.html", {"page": page_at("page=2"), "uncounted": uncounted})

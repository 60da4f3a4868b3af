from rest_framework.pagination import CursorPagination


class Paging(CursorPagination):
    """Newest first. A cursor keeps its place while rows arrive, and needs no count."""

    ordering = "-created_at"
    page_size = 50
    page_size_query_param = "limit"
    max_page_size = 200

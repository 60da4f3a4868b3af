"""Object rights: the one module that touches django-guardian's rows.

A right is held through a grant to the user or to one of their groups, and in no other way. Being a superuser or
having a model-wide permission gives nothing, and an inactive user holds nothing. Every answer is read fresh.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any, TypeVar

from django.contrib.auth.models import Group, Permission
from django.contrib.contenttypes.models import ContentType
from django.db.models import Model, Q, QuerySet
from django.db.models.expressions import RawSQL
from guardian.utils import get_group_obj_perms_model, get_user_obj_perms_model

from agentdesk.core.models import User
from agentdesk.core.sql import rows_of

Row = TypeVar("Row", bound=Model)

_GROUP_NAMES = """
    SELECT name FROM auth_group JOIN core_user_groups ON group_id = auth_group.id
    JOIN core_user ON core_user.id = user_id AND is_active WHERE user_id = %s
"""


@cache
def _grant_models(model: Any) -> tuple[Any, Any]:
    return get_user_obj_perms_model(model), get_group_obj_perms_model(model)


@cache
def _granted_sql(model: type[Model]) -> str:
    by_user, by_group = (grants._meta.db_table for grants in _grant_models(model))
    return f"""
        SELECT grants.content_object_id FROM (
            SELECT content_object_id, permission_id, user_id FROM {by_user}
            UNION ALL
            SELECT content_object_id, permission_id, user_id FROM {by_group} JOIN core_user_groups USING (group_id)
        ) grants
        JOIN auth_permission ON auth_permission.id = grants.permission_id AND auth_permission.codename = %s
        JOIN core_user ON core_user.id = grants.user_id AND core_user.is_active
        WHERE grants.user_id = %s
    """


def granted_ids(user: User, right: str, model: type[Model]) -> set[Any]:
    return {pk for (pk,) in rows_of(_granted_sql(model), right, user.pk)}


def may(user: User, right: str, target: Model) -> bool:
    return bool(rows_of(f"{_granted_sql(type(target))} AND content_object_id = %s LIMIT 1", right, user.pk, target.pk))


def group_names(user: User) -> list[str]:
    """In order. An inactive user is in no group."""
    return sorted(name for (name,) in rows_of(_GROUP_NAMES, user.pk))


def groups_and_grants(right: str, model: type[Model], people: str, *values: Any) -> list[tuple[Any, ...]]:
    """Each person's id, `group_names` and `granted_ids`, in one round trip. `people` is SQL that selects their ids."""
    groups, grants = (
        query.replace("user_id = %s", "user_id = person") for query in (_GROUP_NAMES, _granted_sql(model))
    )
    return rows_of(f"SELECT person, ARRAY({groups}), ARRAY({grants}) FROM ({people}) people (person)", right, *values)


def permitted(user: User, right: str, rows: QuerySet[Row]) -> QuerySet[Row]:
    return rows.filter(granted(user, right, rows.model))


def granted(user: User, right: str, model: type[Model]) -> Q:
    """`permitted`, as a condition to combine with others."""
    return Q(pk__in=RawSQL(_granted_sql(model), [right, user.pk]))


def holders(right: str, target: Model) -> QuerySet[User]:
    """The active people who hold a right, directly or through a group."""
    members = User.groups.through.objects.filter(group__in=granted_groups(right, target)).values("user_id")
    return User.objects.filter(Q(pk__in=members) | Q(pk__in=granted_users(right, target)), is_active=True)


def granted_groups(right: str, target: Model) -> QuerySet[Group]:
    grants = _grant_models(type(target))[1].objects.filter(content_object=target, permission__codename=right)
    return Group.objects.filter(pk__in=grants.values("group_id")).order_by("name")


def granted_to_group(group: Group, right: str, rows: QuerySet[Row]) -> QuerySet[Row]:
    grants = _grant_models(rows.model)[1].objects.filter(group=group, permission__codename=right)
    return rows.filter(pk__in=grants.values("content_object_id"))


def granted_users(right: str, target: Model) -> QuerySet[User]:
    grants = _grant_models(type(target))[0].objects.filter(content_object=target, permission__codename=right)
    return User.objects.filter(pk__in=grants.values("user_id")).order_by("username")


def set_grants(right: str, target: Model, *, groups: Iterable[Group] = (), users: Iterable[User] = ()) -> None:
    """Make these the only holders of a right. The caller opens the transaction and records the change."""
    permission = Permission.objects.get(content_type=ContentType.objects.get_for_model(target), codename=right)
    for grants, field, grantees in zip(_grant_models(type(target)), ("user", "group"), (users, groups), strict=True):
        wanted = set(grantees)
        grants.objects.filter(content_object=target, permission=permission).delete()
        grants.objects.bulk_create(
            grants(content_object=target, permission=permission, **{field: grantee}) for grantee in wanted
        )

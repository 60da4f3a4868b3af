"""Object rights: the one module that touches django-guardian's rows.

A right is held through a grant to the user or to one of their groups, and in no other way. Being a superuser or
having a model-wide permission gives nothing, and an inactive user holds nothing.
A customer's groups are those of their audience, and give them only the few rights that a customer can have.
Every answer is as of now: it is read afresh, or from the snapshot of the workspace.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from django.contrib.auth.models import Group, Permission
from django.contrib.contenttypes.models import ContentType
from django.db.models import Model, Q, QuerySet
from django.db.models.expressions import RawSQL
from guardian.utils import get_group_obj_perms_model, get_user_obj_perms_model

from agentdesk.core import snapshot
from agentdesk.core.models import Audience, User
from agentdesk.core.rows import query

Row = TypeVar("Row", bound=Model)

_FOR_VISITORS = frozenset({"use_agent", "use_tool"})
_FOR_CUSTOMERS = _FOR_VISITORS | {"read_collection", "read_document"}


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
    if user.is_customer:
        return _granted_to_customer(user.pk, right, model)
    return {pk for (pk,) in query(_granted_sql(model), [right, user.pk])}


def _granted_to_customer(user_id: int, right: str, model: type[Model]) -> set[Any]:
    member = _member(user_id)
    grants = _grant_models(model)[1].objects.filter(group__in=member.groups, permission__codename=right)
    return set(member.within_reach(right, frozenset(grants.values_list("content_object", flat=True))))


@dataclass(frozen=True)
class _Member:
    user: User | None
    groups: dict[int, str]
    audience: Audience | None

    def within_reach(self, right: str, granted: frozenset[int]) -> frozenset[int]:
        if self.audience is None:
            return granted
        if right not in (_FOR_VISITORS if self.audience.is_anonymous else _FOR_CUSTOMERS):
            return frozenset()
        return granted & {self.audience.agent_id} if right == "use_agent" else granted


@snapshot.kept
def _member(user_id: int) -> _Member:
    user = User.everyone.filter(pk=user_id).defer("last_login").first()
    audience = user.audience if user else None
    if user is None or not user.is_active or (audience and audience.agent_id is None):
        return _Member(user, {}, audience)
    return _Member(user, dict((audience or user).groups.values_list("pk", "name")), audience)


def person(user_id: int) -> User | None:
    """What a site signs for its customer can change at every visit, so that is not kept."""
    member = _member(user_id)
    return User.everyone.filter(pk=user_id).first() if member.audience else member.user


def could_pose_as(user: User) -> frozenset[int]:
    """The admins who have seen a secret that lets this customer in."""
    audience = _member(user.pk).audience if user.is_customer else None
    return frozenset(audience.secret_makers.values() if audience else ())


@snapshot.kept
def audiences() -> dict[int, Audience]:
    """By id, each with its embed."""
    return Audience.with_embeds().in_bulk()


def group_names(user_id: int) -> list[str]:
    """In order. An inactive user is in no group."""
    return sorted(_member(user_id).groups.values())


def staff_group_names(user_id: int) -> list[str]:
    """For work that goes to a group, such as a review or a hand-over. None of it ever goes to a customer."""
    return [] if _member(user_id).audience else group_names(user_id)


@snapshot.kept
def held_ids(user_id: int, right: str, model: type[Model]) -> frozenset[int]:
    """`granted_ids`, for a model whose grants are part of the workspace. People with the same grants share one set."""
    member = _member(user_id)
    if member.user is None or not member.user.is_active:
        return frozenset()
    own = _grants(right, model)[0].get(user_id)
    by_groups = _held_by_groups(frozenset(member.groups), right, model)
    return member.within_reach(right, by_groups | own if own else by_groups)


@snapshot.kept
def holder_ids(right: str, model: type[Model], target_id: int | None) -> frozenset[int]:
    """`holders`, for a model whose grants are part of the workspace."""
    return frozenset(holders(right, model(pk=target_id)).values_list("pk", flat=True) if target_id else ())


@snapshot.kept
def member_ids(group_name: str) -> frozenset[int]:
    return frozenset(User.objects.filter(groups__name=group_name, is_active=True).values_list("pk", flat=True))


@snapshot.kept
def overseer_ids(*, auditors: bool) -> frozenset[int]:
    """The active admins, and if asked the auditors too."""
    people = Q(is_superuser=True) | Q(is_auditor=True) if auditors else Q(is_superuser=True)
    return frozenset(User.objects.filter(people, is_active=True).values_list("pk", flat=True))


@snapshot.kept
def _held_by_groups(group_ids: frozenset[int], right: str, model: type[Model]) -> frozenset[int]:
    by_group = _grants(right, model)[1]
    return frozenset().union(*(by_group.get(each, ()) for each in group_ids))


@snapshot.kept
def _grants(right: str, model: type[Model]) -> list[dict[int, set[int]]]:
    """What each user has been granted, and each group."""
    found: list[dict[int, set[int]]] = [defaultdict(set), defaultdict(set)]
    for grants, field, held in zip(_grant_models(model), ("user", "group"), found, strict=True):
        for grantee, target in grants.objects.filter(permission__codename=right).values_list(field, "content_object"):
            held[grantee].add(target)
    return found


def grantees(right: str, model: type[Model]) -> dict[int, set[str | int]]:
    """For every object at once: the names of the groups that were granted the right, and the ids of the people."""
    found: dict[int, set[str | int]] = defaultdict(set)
    for grants, field in zip(_grant_models(model), ("user", "group__name"), strict=True):
        for grantee, target in grants.objects.filter(permission__codename=right).values_list(field, "content_object"):
            found[target].add(grantee)
    return found


def granted_among(user: User, right: str, model: type[Model], ids: Iterable[int]) -> set[int]:
    if user.is_customer:
        return _granted_to_customer(user.pk, right, model).intersection(ids)
    statement = f"{_granted_sql(model)} AND content_object_id = ANY(%s::bigint[])"
    return {pk for (pk,) in query(statement, [right, user.pk, list(ids)])}


def permitted(user: User, right: str, rows: QuerySet[Row]) -> QuerySet[Row]:
    return rows.filter(granted(user, right, rows.model))


def granted(user: User, right: str, model: type[Model]) -> Q:
    """`permitted`, as a condition to combine with others."""
    if user.is_customer:
        return Q(pk__in=_granted_to_customer(user.pk, right, model))
    return Q(pk__in=RawSQL(_granted_sql(model), [right, user.pk]))


def holders(right: str, target: Model) -> QuerySet[User]:
    """The active members of staff who hold a right, directly or through a group."""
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

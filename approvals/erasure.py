"""Erasing what finished actions say, for retention or at a person's request. The audit chain is not touched."""

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.functions import Lower

from approvals.autonomy.models import Incident
from approvals.models import Action, Attempt, Comment, Decision, GatePass
from approvals.models.actions import OPEN
from approvals.policy.history import MAY_HAVE_HAPPENED, NOT_BORNE_OUT
from approvals.text.sentences import ERASED

# A doubt is part of the outcome, and rules that remember go by it. Its words may name a person, so they go.
_DOUBTS = """(
    SELECT coalesce(jsonb_object_agg(code, 'The details of this warning were erased.'::text), '{}')
    FROM jsonb_object_keys(warnings) code WHERE code = ANY(%s)
)"""


@transaction.atomic
def erase(actions: QuerySet[Action]) -> int:
    """Keep who, when, which tool and the outcome, and drop all content. Returns how many actions that changed."""
    finished = actions.exclude(status__in=OPEN).exclude(summary=ERASED).values("pk")
    for rows in (GatePass, Attempt, Comment):
        rows.objects.filter(action__in=finished).delete()
    Incident.objects.filter(action__in=finished).update(description="")
    Decision.objects.filter(action__in=finished).update(comment="")
    return Action.objects.filter(pk__in=finished).update(
        summary=ERASED,
        words=Lower("tool_name"),
        amount="",
        amount_size=None,
        currency="",
        warnings=RawSQL(_DOUBTS, [[*MAY_HAVE_HAPPENED, *NOT_BORNE_OUT]]),
        **dict.fromkeys(["request_text", "edit_reason", "secret_arguments", "intent", "waiting_for"], ""),
        **{name: {} for name in ("arguments", "origins", "state", "watched", "changes", "binding")},
        **{name: [] for name in ("lookups", "reasons", "differences")},
        **dict.fromkeys(["subject", "result", "after"]),
    )

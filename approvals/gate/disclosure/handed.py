"""What an outside agent may be holding. It keeps its own conversation, so the audit record is all there is to go by."""

from datetime import timedelta

from django.utils import timezone

from agentdesk.core.models import AuditEvent, User
from approvals.gate.disclosure.borrowing import Given
from approvals.models import Action, Status
from approvals.text.basis import Basis, read_key
from retrieval.handing import HANDED_OUT
from retrieval.models import Passage

_PERIOD = timedelta(days=1)
_MOST = 200


def lately_to(user: User) -> list[Given]:
    since = timezone.now() - _PERIOD
    events = AuditEvent.objects.filter(actor_id=user.pk, kind__in=[HANDED_OUT, "run.searched", "run.read", "read"])
    latest = events.filter(at__gt=since, payload__isnull=False).select_related("payload").order_by("-pk")[:_MOST]
    given, passage_ids = [], set()
    for event in latest:
        note = event.payload.data
        if event.kind != "read":
            passage_ids.update(note["passage_ids"])
        elif note["status"] == Status.SUCCEEDED:
            basis = Basis(reads=frozenset([read_key(note["tool"], note["arguments"], note["channel"])]))
            given.append(Given(note["restricted"]["result"], basis, note["tool"], note["arguments"]))
    actions = Action.objects.filter(requester=user, created_at__gt=since, status=Status.SUCCEEDED)
    for action in actions.only("result", "tool_name", "arguments").order_by("-created_at")[:_MOST]:
        given.append(Given(action.result, Basis(results=frozenset([action.key])), action.tool_name, action.arguments))
    passages = Passage.objects.filter(pk__in=passage_ids).values_list("pk", "text")
    return [*given, *(Given(text, Basis(passages=frozenset([pk]))) for pk, text in passages)]

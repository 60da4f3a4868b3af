"""runs/."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentdesk.chat import offers
from agentdesk.chat.models import Run, RunStatus, Step
from agentdesk.core.api.views import ChatView
from agentdesk.core.errors import Forbidden, NotFound, TooOften
from agentdesk.core.sentences import retold, say
from agentdesk.runs import control
from agentdesk.runs.playbooks import unfinished
from agentdesk.runs.turns import TurnView, turns_of
from approvals.text.wording import label
from retrieval.answers import Grounding


class RunCitation(serializers.Serializer[Any]):
    passage_id = serializers.IntegerField()
    collection = serializers.CharField()
    document = serializers.CharField()
    title = serializers.CharField()
    heading = serializers.CharField()
    page = serializers.IntegerField(allow_null=True)
    version = serializers.IntegerField()
    text = serializers.CharField()
    ocr = serializers.BooleanField(help_text="It was read from a scan, so check figures against the original.")
    partly_read = serializers.BooleanField(help_text="Parts of its document could not be read.")


class RunForm(serializers.Serializer[Any]):
    tool = serializers.CharField(allow_null=True, help_text="Submit it through POST actions/.")
    playbook = serializers.CharField(allow_null=True, help_text="Submit it through POST playbooks/NAME/runs/.")
    arguments = serializers.DictField()


class RunStep(serializers.Serializer[Any]):
    id = serializers.CharField()
    do = serializers.CharField(source="step.kind")
    title = serializers.CharField()
    status = serializers.CharField(help_text="A step whose change has since been undone is `undone`.")
    action = serializers.UUIDField(source="step.action_id", allow_null=True)


class RunReport(serializers.Serializer[Any]):
    filename = serializers.CharField(source="filled.filename")
    text = serializers.CharField(source="value")


class RunReply(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    conversation = serializers.UUIDField()
    status = serializers.ChoiceField(RunStatus.choices)
    goal = serializers.CharField()
    answer = serializers.CharField()
    citations = RunCitation(many=True)
    grounding = serializers.ChoiceField(
        list(Grounding), allow_null=True, help_text="For a reply from documents, whether it is claimed to answer."
    )
    warnings = serializers.ListField(child=serializers.CharField())
    actions = serializers.ListField(child=serializers.UUIDField())
    form = RunForm(allow_null=True, help_text="The first of `forms`.")
    forms = RunForm(many=True, help_text="One for each change that the message asked for.")
    candidates = serializers.ListField(child=serializers.CharField())
    choices = serializers.ListField(
        child=serializers.DictField(), help_text="To pick one, send its `message`, with its `name` as `chosen`."
    )
    steps = RunStep(many=True)
    reports = RunReport(many=True)
    undone = serializers.ListField(child=serializers.CharField())
    not_undone = serializers.ListField(child=serializers.CharField())
    undo_first = serializers.ListField(
        child=serializers.UUIDField(), help_text="Actions that an unfinished run left on the record, latest first."
    )


class _OfRun(ChatView):
    def run(self, pk: UUID) -> Run:
        return control.find(user=self.caller, run_id=pk, agent_id=self.token.agent_id)

    def reply(self, run: Run) -> Response:
        with run.conversation.speaking():
            return self._reply(run)

    def _reply(self, run: Run) -> Response:
        [turn] = turns_of(self.caller, run.conversation, [run])
        offered = [_form(step) for step in turn.offers]
        forms, gaps = [form for form, _ in offered if form], [gap for _, found in offered for gap in found]
        doubts = [f"{view.told.title}: {why}" for view in turn.actions for why in view.told.cautions]
        asked = [
            {"name": "", "label": each, "message": each} for step in turn.questions for each in step.filled["choices"]
        ]
        obstructions = unfinished.in_the_way(turn)
        earlier = (
            [say("note.unfinished")] if any(not run.is_cleared for each in obstructions for run in each.runs) else []
        )
        body = {
            **{name: getattr(run, name) for name in ("id", "candidates")},
            **{name: getattr(turn, name) for name in ("goal", "answer", "grounding", "reports")},
            "choices": [*turn.choices, *asked],
            "warnings": [*turn.warnings, *doubts, *gaps, *map(retold, earlier)],
            "undo_first": [pk for each in obstructions for pk in each.to_undo],
            "undone": [line for rollback in turn.rollbacks for line in rollback.undone],
            "not_undone": [line for rollback in turn.rollbacks for line in rollback.not_undone],
            "status": _status(turn),
            "conversation": run.conversation_id,
            "citations": [citation.shown for citation in turn.citations],
            "actions": [view.action.pk for view in turn.actions],
            "form": next(iter(forms), None),
            "forms": forms,
            "steps": turn.outline,
        }
        return Response(RunReply(body).data)


class RunView(_OfRun):
    @extend_schema(responses=RunReply, summary="Read a run")
    def get(self, request: Request, pk: UUID) -> Response:
        return self.reply(self.run(pk))


class StopView(_OfRun):
    @extend_schema(request=None, responses=RunReply, summary="Stop a run, and cancel its waiting actions")
    def post(self, request: Request, pk: UUID) -> Response:
        control.stop(run=self.run(pk))
        return self.reply(self.run(pk))


def _status(turn: TurnView) -> str:
    """A program stops polling at `waiting`, and an action may have ended since the run's row was read."""
    if turn.status != RunStatus.WAITING:
        return turn.status
    unmoved = Run.objects.filter(pk=turn.run.pk, status=RunStatus.WAITING, due_at=None, round=turn.run.round)
    return RunStatus.WAITING if unmoved.exists() else RunStatus.RUNNING


def _form(step: Step) -> tuple[dict[str, Any] | None, list[str]]:
    """The form as the page has it, and a warning for each value that the planner filled in and it leaves out."""
    try:
        offer = offers.Offer(step)
    except (Forbidden, NotFound):
        return None, []
    except TooOften as refusal:  # The rest of the run is never held back.
        return None, [str(refusal)]
    arguments = offer.for_programs()
    left_out = [name for name in offer.filled if name not in arguments]
    form = {"tool": step.filled.get("tool"), "playbook": step.filled.get("playbook"), "arguments": arguments}
    return form, [say("record.left_out", field=label(name)) for name in left_out]

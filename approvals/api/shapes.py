"""The bodies and replies of the action routes."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from django.conf import settings
from rest_framework import serializers as s

from agentdesk.core import access
from agentdesk.core.models import User
from approvals.actions.decisions import LONGEST_COMMENT
from approvals.display.customer import CustomerView
from approvals.display.presentation import ActionView
from approvals.models import Status, Verdict
from approvals.models.actions import WAITING, UndoStatus
from approvals.text.origins import Source
from retrieval.citations import Shown, show


class ProposalBody(s.Serializer[Any]):
    agent = s.CharField(max_length=150)
    tool = s.CharField(max_length=150)
    arguments = s.DictField(default=dict)
    reason = s.CharField(default="", allow_blank=True, max_length=LONGEST_COMMENT, help_text="Shown to reviewers.")


class CommentedBody(s.Serializer[Any]):
    comment = s.CharField(default="", allow_blank=True, allow_null=True, max_length=LONGEST_COMMENT)

    def validate_comment(self, comment: str | None) -> str:
        return comment or ""


class DecisionBody(CommentedBody):
    verdict = s.ChoiceField(Verdict.values)
    digest = s.CharField(help_text="The digest of the action as you read it.")
    outlook = s.CharField(
        required=False,
        allow_blank=True,
        help_text="The `outlook.mark` that you read. If it is given, an approval is 409 once the outlook has changed.",
    )
    message = s.CharField(
        default="",
        allow_blank=True,
        max_length=LONGEST_COMMENT,
        help_text="What a customer is told of why you reject their request. They never read the `comment`.",
    )


class EditBody(CommentedBody):
    digest = s.CharField()
    arguments = s.DictField(help_text="The arguments to change. Null removes one that cannot be null.")


class ResolutionBody(CommentedBody):
    applied = s.BooleanField(help_text="Whether the target carried the action out.")


class MessageBody(s.Serializer[Any]):
    text = s.CharField(max_length=LONGEST_COMMENT)


class ActionFilter(s.Serializer[Any]):
    status = s.ChoiceField(Status.values, required=False)
    tool = s.CharField(required=False)


class ChangeReply(s.Serializer[Any]):
    before = s.JSONField(allow_null=True)
    after = s.JSONField(allow_null=True)


class DifferenceReply(ChangeReply):
    path = s.CharField()


class LiveReply(s.Serializer[Any]):
    state = s.DictField()
    differences = DifferenceReply(many=True, help_text="Watched fields that are no longer as the gate read them.")
    matches_changes = s.BooleanField(allow_null=True, help_text="Whether the record is as the action predicted.")
    proof = s.BooleanField(allow_null=True, help_text="Whether the tool's proof holds, if it has one.")
    finding = s.CharField(help_text="What the record shows of the write, in a sentence.")
    error = s.CharField(help_text="Why it could not be read.")


class AttemptReply(s.Serializer[Any]):
    number = s.IntegerField()
    started_at = s.DateTimeField()
    outcome = s.CharField()
    status_code = s.IntegerField(allow_null=True)
    request = s.JSONField(allow_null=True, help_text="Without credentials, and with secret arguments masked.")
    reply = s.JSONField(allow_null=True, help_text="Without the tool's hidden fields.")
    withheld = s.BooleanField(help_text="Whether you may not see the request and the reply.")


class AttemptsReply(s.Serializer[Any]):
    results = AttemptReply(many=True)


class EvidenceReply(s.Serializer[Any]):
    withheld = s.BooleanField(required=False, help_text="Present, and alone, if you may not read the passage.")
    document = s.CharField(required=False)
    heading = s.CharField(required=False)
    text = s.CharField(required=False)
    ocr = s.BooleanField(required=False, help_text="Present if it was read from a scan, so that figures may be wrong.")
    partly_read = s.BooleanField(required=False, help_text="Present if parts of its document could not be read.")


class PolicyChangeReply(s.Serializer[Any]):
    stops = s.BooleanField(help_text="Whether the action cites the old passage, and so would stop as stale.")
    withheld = s.BooleanField(required=False, help_text="Present, with `stops` alone, if you may not read it.")
    kind = s.ChoiceField(["changed", "removed", "added"], required=False)
    before = EvidenceReply(required=False, allow_null=True)
    after = EvidenceReply(required=False, allow_null=True)


class OutlookReply(s.Serializer[Any]):
    if_approved = s.ChoiceField(
        ["runs", "waits", "stale", "denied"], help_text="What the re-check would do once it has all its approvals."
    )
    notes = s.DictField(child=s.CharField(), help_text="Code to sentence: what has changed since it was proposed.")
    differences = DifferenceReply(many=True, help_text="How its records differed when they were last read.")
    policy = PolicyChangeReply(many=True, help_text="How the policy that governs it has changed.")
    mark = s.CharField(help_text="Changes whenever the outlook does. Empty while there are no notes.")


class VoteReply(s.Serializer[Any]):
    user = s.CharField()
    verdict = s.ChoiceField(Verdict.values)
    is_confirmation = s.BooleanField()
    comment = s.CharField()
    created_at = s.DateTimeField()


class CommentReply(s.Serializer[Any]):
    user = s.CharField(required=False, help_text="A customer is not told.")
    is_question = s.BooleanField()
    text = s.CharField()
    created_at = s.DateTimeField()


class CustomerReply(s.Serializer[Any]):
    embed = s.CharField(allow_null=True, help_text="Null once it is deleted.")
    anonymous = s.BooleanField()
    sub = s.CharField(help_text="What their own site knows them by. Empty for a visitor.")
    name = s.CharField(help_text="Their own choice.")
    unverified_email = s.CharField()


class ActionReply(s.Serializer[Any]):
    """A customer gets only the required keys, in their own words."""

    id = s.UUIDField()
    url = s.URLField(required=False, help_text="Its page, where people decide.")
    status = s.ChoiceField(Status.values)
    digest = s.CharField()
    requester = s.CharField(required=False)
    customer = CustomerReply(required=False, allow_null=True, help_text="Null unless they came through an embed.")
    agent = s.CharField()
    tool = s.CharField()
    risk = s.CharField(required=False)
    summary = s.CharField()
    arguments = s.DictField()
    sources = s.DictField(child=s.ChoiceField([source.value for source in Source]))
    state = s.DictField(help_text="Only the records that you may see.")
    checked_against_live_state = s.BooleanField()
    changes = s.DictField(child=ChangeReply())
    differences = DifferenceReply(many=True, required=False)
    evidence = EvidenceReply(many=True)
    reasons = s.ListField(child=s.CharField())
    warnings = s.ListField(child=s.CharField())
    waiting_for = s.CharField()
    outlook = OutlookReply(allow_null=True, help_text="Null unless it waits for people or is about to run.")
    decisions = VoteReply(many=True, required=False)
    comments = CommentReply(many=True)
    result = s.JSONField(allow_null=True)
    after = s.DictField(required=False, help_text="The state as it was read back.")
    outcome = s.CharField(help_text="The status in a sentence, with any doubt about it.")
    verified = s.BooleanField(help_text="Whether reading the records back showed the write, as predicted.")
    undo_status = s.ChoiceField(UndoStatus.values, allow_null=True, help_text="How its undo stands, if it has one.")
    lacks_reviewers = s.BooleanField(required=False, help_text="Whether too few people are able to approve it.")
    edit_reason = s.CharField(
        required=False, help_text="Why a reviewer made this action out of the one that it replaces."
    )
    undoes = s.UUIDField(allow_null=True)
    replaces = s.UUIDField(allow_null=True)
    created_at = s.DateTimeField()
    expires_at = s.DateTimeField(allow_null=True)
    finished_at = s.DateTimeField(allow_null=True)


class PreviewReply(ActionReply):
    id = s.UUIDField(allow_null=True, help_text="Always null, like `url` and `digest`: nothing is stored.")
    url = s.URLField(allow_null=True)
    digest = s.CharField(allow_null=True)


def reply_for(view: ActionView) -> dict[str, Any]:
    """An `ActionReply`. It is built by hand, since a serializer would take longer than the gate does."""
    if isinstance(view.told, CustomerView):
        return _for_anyone(view) | {"comments": list(map(asdict, view.told.remarks))}
    return _for_anyone(view) | _for_staff(view)


def _for_anyone(view: ActionView) -> dict[str, Any]:
    action = view.action
    return {
        **_pick(action, "id", "status", "digest", "created_at", "expires_at", "finished_at"),
        **_pick(view, "summary", "state", "reasons", "warnings", "waiting_for", "result", "outcome"),
        "agent": action.agent_name,
        "tool": action.tool_name,
        "arguments": view.raw_arguments,
        "sources": {name: origin["source"] for name, origin in action.origins.items()},
        "checked_against_live_state": bool(action.lookups),
        "changes": view.raw_changes,
        "evidence": list(map(_evidence, view.evidence)),
        "outlook": _outlook(view) if action.status in (*WAITING, Status.APPROVED) else None,
        "verified": action.is_verified,
        "undo_status": action.undo_status or None,
        "undoes": action.undoes_id,
        "replaces": action.replaces_id,
    }


def _for_staff(view: ActionView) -> dict[str, Any]:
    action = view.action
    return {
        **_pick(action, "risk", "edit_reason"),
        "url": f"{settings.PUBLIC_URL}/review/{action.pk}/",
        "requester": action.requester.username,
        "customer": _customer(action.requester),
        "differences": view.raw_differences,
        "decisions": [
            {"user": vote.user.username, **_pick(vote, "verdict", "is_confirmation", "comment", "created_at")}
            for vote in action.decisions.select_related("user")
        ],
        "comments": [
            {"user": comment.author.username, **_pick(comment, "is_question", "text", "created_at")}
            for comment in action.comments.select_related("author")
        ],
        "after": view.after,
        "lacks_reviewers": bool(view.shortages),
    }


def _outlook(view: ActionView) -> dict[str, Any]:
    policy = [_policy_change(view, each) for each in view.outlook.policy]
    return _pick(view.outlook, "if_approved", "notes", "mark") | {"differences": view.raw_drift, "policy": policy}


def _policy_change(view: ActionView, change: Mapping[str, Any]) -> dict[str, Any]:
    ids = {"before": change["old_id"], "after": change["new_id"]}
    shown = {each.passage_id: each for each in show(viewer=view.viewer.user, passage_ids=filter(None, ids.values()))}
    if any(each.withheld for each in shown.values()):
        return {"stops": change["stops"], "withheld": True}
    sides = {side: _evidence(shown[pk]) if pk else None for side, pk in ids.items()}
    return {"stops": change["stops"], "kind": change["kind"], **sides}


def _customer(user: User) -> dict[str, Any] | None:
    if user.audience_id is None:
        return None
    audience = access.audiences()[user.audience_id]
    return {
        "embed": audience.through and audience.through.name,
        "anonymous": audience.is_anonymous,
        "sub": "" if audience.is_anonymous or user.erased_name else user.sub,
        "name": user.first_name,
        "unverified_email": user.claimed_email,
    }


def _evidence(shown: Shown) -> dict[str, Any]:
    if shown.withheld:
        return {"withheld": True}
    marks = {name: True for name in ("ocr", "partly_read") if getattr(shown, name)}
    return _pick(shown, "document", "heading", "text") | marks


def _pick(row: object, *names: str) -> dict[str, Any]:
    return {name: getattr(row, name) for name in names}

from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.utils.functional import cached_property
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from agentdesk.core import audit
from agentdesk.core.api.views import ApiView, idempotent
from agentdesk.core.errors import Forbidden, InvalidInput, NotFound
from agentdesk.core.models import CUSTOMER_SCOPE, TokenScope
from approvals import gate
from approvals.actions import decisions, edits, undo
from approvals.api import shapes
from approvals.api.shapes import ActionReply
from approvals.display.presentation import Viewer
from approvals.execution import lookout, resolution
from approvals.gate import events, previews
from approvals.gate.proposals import Proposal
from approvals.models import Action, Agent, Channel, Verdict
from connectors.models import Tool

_CUSTOMERS_TOO = (TokenScope.USE, TokenScope.DECIDE, CUSTOMER_SCOPE)


class ActionRoute(ApiView):
    # The scope is tested after the lookup, so that an action that the caller may not see is 404 to any token.
    scopes: tuple[str, ...] = (TokenScope.USE, TokenScope.DECIDE)

    @cached_property
    def viewer(self) -> Viewer:
        return Viewer(self.caller)

    def find(self, action_id: UUID, scope: TokenScope | None = None) -> Action:
        action = self.viewer.get(action_id)
        if self.token.agent_id not in (None, action.agent_id):
            raise NotFound("There is no such action.")
        if scope:
            self.require(scope)
        return action

    def require(self, scope: TokenScope) -> None:
        if scope not in self.token.scopes:
            raise Forbidden(f"This needs a token with the scope {scope}.")
        if scope == TokenScope.DECIDE and self.token.agent_id is not None and TokenScope.USE in self.token.scopes:
            raise Forbidden(
                "A token that is bound to an agent and has the scope use is an outside agent's, and cannot decide. "
                "Decide with a token of your own."
            )

    def proposal(self, *, key: str = "") -> Proposal:
        self.require(TokenScope.USE)
        body = self.read_body(shapes.ProposalBody)
        if (agent := Agent.objects.filter(name=body["agent"]).first()) is None:
            raise InvalidInput(f"There is no agent named {body['agent']!r}.")
        if self.token.agent_id not in (None, agent.pk):
            raise Forbidden("This token is bound to another agent.")
        if (tool := Tool.objects.select_related("connector").filter(name=body["tool"]).first()) is None:
            raise InvalidInput(f"There is no tool named {body['tool']!r}.")
        return Proposal(
            requester=self.caller,
            agent=agent,
            tool=tool,
            arguments=body["arguments"],
            channel=Channel.API,
            request_text=body["reason"],
            key=key,
        )

    def note_token(self, action: Action) -> None:
        """A vote records its own token. Every other use of `decide` is recorded here, even one that is then refused."""
        note = {"token": str(self.token), "route": self.request.path}
        events.record(action, "token.used", actor=self.caller, note=note, refs=[audit.ref(self.token)])

    def replayed(self, body: Any) -> Any:
        """The caller may have lost a right since, and then the first reply holds too much."""
        view = self.viewer.view(self.find(UUID(body["id"])))
        has_lost = (
            view.withheld
            or (body["result"] is not None and not view.sees_result)
            or body["state"].keys() - view.state.keys()
            or len(view.evidence) < len(body["evidence"])  # A customer is not told of what is withheld.
            or sum(each.withheld for each in view.evidence) > sum("withheld" in each for each in body["evidence"])
            or (body.get("outlook") or {}).get("policy")  # It quotes passages, and is worth telling afresh anyway.
        )
        return shapes.reply_for(view) if has_lost else body

    def reply(self, action: Action, status: int = 200) -> Response:
        return Response(shapes.reply_for(self.viewer.view(action)), status=status)


class Actions(ActionRoute):
    scopes = _CUSTOMERS_TOO

    @extend_schema(operation_id="list_actions", parameters=[shapes.ActionFilter], responses=ActionReply(many=True))
    def get(self, request: Request) -> Response:
        """The actions that you may see, newest first."""
        wanted = shapes.ActionFilter(data=request.query_params)
        wanted.is_valid(raise_exception=True)
        filters = {
            "status": wanted.data.get("status"),
            "tool_name": wanted.data.get("tool"),
            "agent": self.token.agent_id,
        }
        rows = self.viewer.actions().filter(**{name: value for name, value in filters.items() if value})
        page = self.paginate_queryset(rows) or []
        return self.get_paginated_response([shapes.reply_for(self.viewer.view(action)) for action in page])

    @extend_schema(operation_id="propose", request=shapes.ProposalBody, responses={201: ActionReply})
    @idempotent
    def post(self, request: Request) -> Response:
        """Put a call through the gate."""
        return self.reply(self.propose(), 201)

    def propose(self) -> Action:
        return gate.propose(self.proposal(key=self.request_key))


class Preview(ActionRoute):
    scopes = (TokenScope.USE,)

    @extend_schema(
        operation_id="preview_action",
        request=shapes.ProposalBody,
        responses={
            200: shapes.PreviewReply,
            429: OpenApiResponse(description="Too many previews. `Retry-After` gives the seconds to wait."),
        },
    )
    def post(self, request: Request) -> Response:
        """The action as the gate would make it. It is not stored or reserved, and an Idempotency-Key stays unused."""
        view = self.viewer.view(previews.preview_on_record(self.proposal()))
        return Response(shapes.reply_for(view) | dict.fromkeys(("id", "url", "digest")))


class OneAction(ActionRoute):
    scopes = _CUSTOMERS_TOO

    @extend_schema(operation_id="get_action", responses=ActionReply)
    def get(self, request: Request, action_id: UUID) -> Response:
        return self.reply(lookout.refresh(self.find(action_id)))


class Live(ActionRoute):
    @extend_schema(operation_id="read_action_records", responses=shapes.LiveReply)
    def get(self, request: Request, action_id: UUID) -> Response:
        """Read the action's records now, before deciding it or resolving its outcome."""
        return Response(asdict(resolution.look_again(action=self.find(action_id), user=self.caller)))


class Attempts(ActionRoute):
    @extend_schema(operation_id="list_attempts", responses=shapes.AttemptsReply)
    def get(self, request: Request, action_id: UUID) -> Response:
        """What was sent to the target, and what came back."""
        return Response({"results": self.viewer.view(self.find(action_id)).attempts})


class Decisions(ActionRoute):
    scopes = _CUSTOMERS_TOO

    @extend_schema(operation_id="decide", request=shapes.DecisionBody, responses=ActionReply)
    @idempotent
    def post(self, request: Request, action_id: UUID) -> Response:
        """Confirm your own action, or approve or reject someone else's."""
        action = self.find(action_id, None if self.caller.is_customer else TokenScope.DECIDE)
        body = dict(self.read_body(shapes.DecisionBody))
        seen = body.pop("outlook", None)
        if body["verdict"] == Verdict.APPROVE:
            lookout.refresh(action)
            view = Viewer(self.caller).view(action)
            is_open_to_them = view.may_confirm or view.may_review
            if seen is not None and is_open_to_them and not action.decisions.filter(user=self.caller).exists():
                lookout.require_seen(action, seen)
        return self.reply(decisions.decide(action_id=action_id, user=self.caller, token=self.token, **body))


class Edits(ActionRoute):
    @extend_schema(operation_id="edit_action", request=shapes.EditBody, responses={201: ActionReply})
    @idempotent
    def post(self, request: Request, action_id: UUID) -> Response:
        """Supersede an action under review. The reply is the new action, which its requester must confirm."""
        self.note_token(self.find(action_id, TokenScope.DECIDE))
        return self.reply(edits.edit(action_id=action_id, user=self.caller, **self.read_body(shapes.EditBody)), 201)


class Resolution(ActionRoute):
    @extend_schema(operation_id="resolve_action", request=shapes.ResolutionBody, responses=ActionReply)
    @idempotent
    def post(self, request: Request, action_id: UUID) -> Response:
        """Say what became of an action whose outcome is unknown."""
        self.note_token(self.find(action_id, TokenScope.DECIDE))
        return self.reply(
            resolution.resolve(action_id=action_id, user=self.caller, **self.read_body(shapes.ResolutionBody))
        )


class Done(ActionRoute):
    @extend_schema(operation_id="mark_draft_done", request=shapes.CommentedBody, responses=ActionReply)
    @idempotent
    def post(self, request: Request, action_id: UUID) -> Response:
        """Say that you carried out a draft."""
        self.note_token(self.find(action_id, TokenScope.DECIDE))
        return self.reply(
            resolution.mark_done(action_id=action_id, user=self.caller, **self.read_body(shapes.CommentedBody))
        )


class Comments(ActionRoute):
    scopes = _CUSTOMERS_TOO

    @extend_schema(operation_id="comment_on_action", request=shapes.MessageBody, responses={201: ActionReply})
    @idempotent
    def post(self, request: Request, action_id: UUID) -> Response:
        """Ask the requester a question, or answer one."""
        action = self.find(action_id)
        decisions.say(action_id=action_id, user=self.caller, **self.read_body(shapes.MessageBody))
        return self.reply(action, 201)


class Cancel(ActionRoute):
    scopes = _CUSTOMERS_TOO

    @extend_schema(operation_id="cancel_action", request=None, responses=ActionReply)
    @idempotent
    def post(self, request: Request, action_id: UUID) -> Response:
        """Withdraw an action that has not been sent."""
        self.find(action_id)
        return self.reply(decisions.cancel(action_id=action_id, user=self.caller))


class Again(ActionRoute):
    @extend_schema(operation_id="propose_again", request=None, responses={201: ActionReply})
    @idempotent
    def post(self, request: Request, action_id: UUID) -> Response:
        """Propose a stale, expired or failed action again, on the state as it is now."""
        self.find(action_id, TokenScope.USE)
        return self.reply(resolution.propose_again(action_id=action_id, user=self.caller), 201)


class Undo(ActionRoute):
    @extend_schema(operation_id="undo_action", request=None, responses={201: ActionReply})
    @idempotent
    def post(self, request: Request, action_id: UUID) -> Response:
        """Propose the undo that the action's tool declares."""
        self.find(action_id, TokenScope.USE)
        reversal = undo.undo(action_id=action_id, user=self.caller, channel=Channel.API, key=self.request_key)
        return self.reply(reversal, 201)

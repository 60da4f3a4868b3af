"""Who is at the other end: a person's token, bound to one agent, that can do nothing but use it."""

from dataclasses import dataclass

from agentdesk.core.errors import Forbidden, Refusal
from agentdesk.core.models import ApiToken, TokenScope, User
from agentdesk.core.tokens import find_token
from approvals.models import Agent
from approvals.policy.rights import usable_agents


class Unauthenticated(Refusal):
    status = 401


@dataclass(frozen=True)
class Caller:
    token: ApiToken
    agent: Agent

    @property
    def user(self) -> User:
        return self.token.user


def identify(authorization: str) -> Caller:
    scheme, _, secret = authorization.partition(" ")
    if scheme.lower() != "bearer" or (token := find_token(secret.strip())) is None:
        raise Unauthenticated("This needs a valid token, sent as `Authorization: Bearer TOKEN`.")
    # With any other scope, the outside agent could take its own request to the REST API and confirm it there.
    if token.scopes != [TokenScope.USE] or token.agent_id is None:
        raise Forbidden("The gateway takes only a token with the one scope `use`, bound to an agent.")
    if (agent := usable_agents(token.user).filter(pk=token.agent_id).first()) is None:
        raise Forbidden(f"The token's agent is gone or turned off, or {token.user.username} may not use it.")
    return Caller(token, agent)

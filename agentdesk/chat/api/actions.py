"""actions/, where a customer can only submit a form that the chat has offered them."""

from agentdesk.chat import offers
from agentdesk.core.errors import Forbidden
from agentdesk.core.sentences import say
from approvals.api import shapes, views
from approvals.models import Action
from approvals.policy import rights


class Actions(views.Actions):
    def propose(self) -> Action:
        if not self.caller.is_customer:
            return super().propose()
        body, agent = self.read_body(shapes.ProposalBody), rights.agent_by_id(self.token.agent_id)
        if agent and agent.name == body["agent"]:
            form = offers.open_form(user=self.caller, agent=agent, tool=body["tool"], arguments=body["arguments"])
            if action := form and offers.Offer(form).submit_as(body["arguments"]):
                return action
        raise Forbidden(say("request.refused.no_form"))

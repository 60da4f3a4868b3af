"""A conversation with the demo's desk, and the people around it."""

from django.http import QueryDict

from agentdesk.chat import conversations, messages, offers
from agentdesk.chat.models import Step
from agentdesk.core.models import User
from agentdesk.runs.turns import turns_of
from approvals.actions import decisions
from approvals.models import Action, Agent


class Talk:
    def __init__(self, drain):
        self.drain, self.user = drain, User.objects.get(username="requester")
        self.conversation = conversations.start(user=self.user, agent=Agent.objects.get(name="desk"), channel="chat")

    def say(self, text, **more):
        run = messages.send(conversation=self.conversation, text=text, channel="chat", **more).run
        self.drain()
        run.refresh_from_db()
        [self.turn] = turns_of(self.user, self.conversation, [run])
        return self.turn

    def click(self, words):
        [choice] = [each for each in self.turn.choices if words in each["label"]]
        return self.say(choice["message"], chosen=choice["name"])

    def open_forms(self):
        return [step for step in Step.objects.filter(run__conversation=self.conversation) if step.is_open_offer]

    @property
    def forms(self):
        filled = [step.filled for step in self.open_forms()]
        return [(each.get("tool") or each["playbook"], each.get("arguments", each.get("inputs"))) for each in filled]

    def own_actions(self):
        return Action.objects.filter(run_id__in=self.conversation.runs.values("pk")).order_by("created_at")

    @property
    def actions(self):
        return [(each.tool_name, each.status) for each in self.own_actions()]

    def as_on_the_page(self, **edits):
        step = self.open_forms()[-1]
        drawn, data = offers.Offer(step).form, QueryDict(mutable=True)
        data.setlist("picked", drawn.picked)
        for field in drawn:
            value = edits.get(field.name, field.value() or "")
            data.setlist(field.html_name, value if isinstance(value, list) else [str(value)])
        return offers.Offer(step, data)

    def submit(self):
        offer = self.as_on_the_page()
        assert offer.submit(shown=offer.preview().shown, may_confirm=lambda action: True), offer.form.errors
        self.drain()
        return self.own_actions().last()

    def decide(self, action, who="reviewer"):
        user = User.objects.get(username=who)
        decisions.decide(action_id=action.pk, user=user, verdict="approve", digest=action.digest)

    def approve(self, who="reviewer"):
        self.decide(self.own_actions().last(), who)
        self.drain()

    def reviewer_asks(self, text):
        action = self.own_actions().last()
        decisions.say(action_id=action.pk, user=User.objects.get(username="reviewer"), text=text)

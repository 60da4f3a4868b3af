"""What a linked person writes goes on in their conversation, or starts one once it is clear with whom."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django.db import transaction
from django.http import QueryDict
from django.urls import reverse
from django.utils import timezone

from agentdesk.chat import conversations, handover, messages, subjects
from agentdesk.chat.models import Conversation
from agentdesk.core.errors import Conflict, Forbidden, InvalidInput
from agentdesk.runs import control
from agentdesk.runs.turns import turns_of
from agentdesk.slack import api, blocks, fields, following, posts
from agentdesk.slack.blocks import Block
from agentdesk.slack.interactions import Click, handler, is_first_time
from agentdesk.slack.models import Link
from approvals.forms.arguments import ArgumentsForm
from approvals.models import Agent, Channel
from approvals.policy import rights

_NEW = ("new", "new conversation")
_NO_FILES = "Files cannot be read through Slack, so that message was not passed on. Attach them in agentdesk instead."


def hear(link: Link, text: str, *, key: str, has_files: bool) -> None:
    agents = list(rights.usable_agents(link.user))
    current = link.conversation
    if has_files:
        path = current.get_absolute_url() if current else reverse("chat:home")
        api.tell(link.channel, _NO_FILES, blocks.actions(blocks.link_button("Open agentdesk", path)))
    elif text.casefold().rstrip(".!") in _NEW:
        _set(link, conversation=None, unsent="", unsent_at=None)
        api.tell(link.channel, "Your next message starts a new conversation.")
    elif current and (current.agent in agents or current.handovers.filter(closed_at=None).exists()):
        _send(link, current, text, key=key)
    elif not agents:
        raise Forbidden("There is no agent that you may use. An admin can give you one.")
    elif len(agents) == 1 and not _questions(agents[0]):
        _start(link, agents[0], messages.tidy(text), key=key)
    else:
        with transaction.atomic():
            if is_first_time(key):
                _set(link, unsent=messages.tidy(f"{link.unsent}\n{text}"), unsent_at=timezone.now())
                posts.keep(link, "agents", str(link.unsent_at))


@posts.kind("agents")
def _choice_of_agents(link: Link, key: str) -> posts.Content:
    agents = list(rights.usable_agents(link.user))
    if key != str(link.unsent_at) or not agents:
        return posts.REMOVED
    buttons = [blocks.button(each.shown_name, "subject" if _questions(each) else "agent", each.name) for each in agents]
    asked = "Who should take this?" if len(agents) > 1 else "First say what this is about."
    about = blocks.facts((each.shown_name, each.description[:200]) for each in agents if each.description)
    rows = [blocks.actions(*buttons[start : start + 25]) for start in range(0, len(buttons), 25)]
    return posts.Content(asked, [blocks.section(asked), *about, *rows])


@handler("agent")
def _choose_agent(click: Click) -> None:
    _start(click.link, _chosen_agent(click), click.link.unsent, key=click.key)


@handler("subject", opens=True)
def _ask_for_subject(click: Click) -> Block:
    agent = _chosen_agent(click)
    return _subject_modal(agent, _subject_form(agent, None))


@handler("subject-given")
def _take_subject(click: Click) -> Block:
    agent = _chosen_agent(click)
    form = _subject_form(agent, fields.entered(click.values, lambda data: _subject_form(agent, data)))
    try:
        if form.is_valid():
            _start(click.link, agent, click.link.unsent, key=click.key, subject=form.arguments())
            return blocks.notice("Your message has been passed on.", agent.shown_name)
    except InvalidInput as refusal:
        form.blame(refusal)
    return _subject_modal(agent, form)


@handler("reply")
def _reply(click: Click) -> None:
    """A button that stands for a message: the answer to a question, or a choice after a reply."""
    run_id, step_id, place = click.value.split()
    run = control.find(user=click.user, run_id=UUID(run_id))
    [turn] = turns_of(click.user, run.conversation, [run])
    if step := next((each for each in turn.questions if str(each.pk) == step_id), None):
        answer = str(step.filled["choices"][int(place)])
        _send(click.link, run.conversation, answer, key=f"question:{step.pk}", question=step_id)
    elif step_id == "-" and turn.choices:
        choice = turn.choices[int(place)]
        _send(click.link, run.conversation, choice["message"], key=f"choice:{run.pk}", chosen=choice["name"])
    else:
        raise Conflict("This no longer waits for an answer.")


@handler("stop")
def _stop(click: Click) -> None:
    control.stop(run=control.find(user=click.user, run_id=UUID(click.value)))


@handler("take-back")
def _take_back(click: Click) -> None:
    for each in control.find(user=click.user, run_id=UUID(click.value)).handovers.filter(closed_at=None):
        handover.close(handover=each, user=click.user)


def _chosen_agent(click: Click) -> Agent:
    if not click.link.unsent:
        raise Conflict("No message of yours is waiting for that. Write another.")
    return conversations.usable_agent(user=click.user, name=click.value)


def _questions(agent: Agent) -> dict[str, Any]:
    schema = subjects.questions(agent)
    return schema if schema and schema["properties"] else {}


def _subject_form(agent: Agent, data: QueryDict | None) -> ArgumentsForm:
    return ArgumentsForm(data, schema=_questions(agent), prefix="subject")


def _subject_modal(agent: Agent, form: ArgumentsForm) -> Block:
    return blocks.modal(agent.shown_name, fields.inputs(form), name="subject-given", value=agent.name, submit="Start")


def _start(link: Link, agent: Agent, text: str, *, key: str, subject: Mapping[str, Any] | None = None) -> None:
    started = conversations.start(user=link.user, agent=agent, channel=Channel.CHAT, key=key, subject=subject)
    _send(link, started, text, key=key)


@transaction.atomic
def _send(link: Link, conversation: Conversation, text: str, *, key: str, chosen: str = "", question: str = "") -> None:
    message = messages.send(
        conversation=conversation, text=text, channel=Channel.CHAT, key=key, chosen=chosen, question=question
    )
    _set(link, conversation=conversation, unsent="", unsent_at=None)
    following.follow(link, message.run_id)


@transaction.atomic
def _set(link: Link, **values: Any) -> None:
    if link.unsent_at:
        posts.redraw(link.posts.filter(kind="agents"))
    for name, value in values.items():
        setattr(link, name, value)
    link.save(update_fields=list(values))

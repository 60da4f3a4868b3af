"""One reply, put together from what each part of a message led to."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from agentdesk.core.sentences import say
from agentdesk.planning.capabilities import Capability
from agentdesk.planning.guided.consulting import Finding
from agentdesk.planning.plans import OFFERED, Choice, OwnRequest, Plan
from agentdesk.planning.routing.matching import Match
from agentdesk.planning.steps import Answer, Form, HandOver, Manage, Start, Step
from agentdesk.planning.tables import escaped, in_markdown
from approvals.forms.pickers import Picker
from approvals.text import wording
from approvals.text.basis import Basis
from retrieval.answers import Grounding
from retrieval.cautions import scan_mark
from retrieval.search import Hit
from retrieval.text.outline import read

_MOST_BUTTONS = 8


@dataclass
class Reply:
    paragraphs: list[str] = field(default_factory=list)
    citations: list[int] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    remember: dict[str, Any] = field(default_factory=dict)
    read: Basis = field(default_factory=Basis)
    grounding: Grounding | None = None
    acts: list[Manage] = field(default_factory=list)
    """They come first, so that nothing is said or offered if one of them comes too late."""
    forms: list[OwnRequest] = field(default_factory=list)
    """They are introduced last, since a later part of the message may still change them."""
    closing: list[HandOver] = field(default_factory=list)

    def as_plan(self) -> Plan:
        text = "\n\n".join(dict.fromkeys([*self.paragraphs, *(each.standing for each in self.forms)]))
        title = say("step.title.reply")
        answer = [Answer(id="reply", title=title, text=text, citations=self.citations, verbatim=True)] if text else []
        steps: list[Step] = []
        for step in (*self.acts, *answer, *map(_step_of, self.forms), *self.closing):
            steps.append(
                step.model_copy(update={"id": f"{step.id}_{len(steps) + 1}", "after": [each.id for each in steps[-1:]]})
            )
        return Plan(
            steps=steps, choices=self.choices, notices=self.notices, grounding=self.grounding, remember=self.remember
        )

    def say(self, key: str, **values: object) -> None:
        self.add(in_markdown(key, **values))

    def add(self, *sentences: str) -> None:
        """A paragraph of Markdown."""
        self.paragraphs.append(" ".join(sentences))

    def marker(self, hit: Hit) -> str:
        """Cite a passage, and give the mark that follows its words."""
        if hit.passage_id not in self.citations:
            self.citations.append(hit.passage_id)
        return f" [{self.citations.index(hit.passage_id) + 1}]{scan_mark(hit.ocr)}"

    def show(self, finding: Finding) -> None:
        if finding.grounding is Grounding.NONE:
            self.say("reply.not_found")
        elif finding.grounding is Grounding.CLOSEST:
            self.say("reply.closest")
        for each in finding.quotes:
            hit = each.hit
            is_titled = finding.grounding is Grounding.CLOSEST or not hit.collection
            heading = " › ".join(filter(None, [hit.title or hit.document, hit.heading.rpartition(" › ")[2]]))
            quoted = _blockquote(each.text) + (self.marker(hit) if hit.collection else "")
            self.add(f"**{escaped(heading)}**\n{quoted}" if is_titled else quoted)
        self.notices += [note for note in finding.notes if note not in self.notices]
        self.remember |= finding.remember
        self.grounding = min(finding.grounding, self.grounding or finding.grounding, key=list(Grounding).index)

    def ask(self, question: str, choices: list[Choice]) -> None:
        self.add(question)
        self.choices += choices
        self.remember["asked"] = [asdict(each) for each in choices]

    def choices_for(self, act: str, key: str, requests: Sequence[OwnRequest], text: str) -> list[Choice]:
        self.read |= Basis.joined(each.basis for each in requests)
        return [
            Choice(name=act_name(act, each), label=say(key, request=each.summary), message=text) for each in requests
        ]

    def status_of(self, request: OwnRequest) -> str:
        self.read |= request.basis
        asked = in_markdown("reply.request.question", question=request.question) if request.question else ""
        status = in_markdown("reply.request.status", request=request.summary.rstrip("."), status=request.standing)
        return f"{status} {asked}".rstrip()

    def withdraw(self, request: OwnRequest, words: str) -> None:
        self.read |= request.basis
        title = say("step.title.withdraw")
        self.acts.append(Manage(id="withdraw", title=title, act="withdraw", request=request.key, verbatim=True))
        self.add(words)

    def ask_for(self, capability: Capability, arguments: dict[str, Any], picker: Picker | None) -> None:
        name = capability.missing(arguments)[0]
        schema = capability.properties.get(name, {})
        options = [(str(each.value), each.label) for each in picker.options] if picker else []
        self.read |= picker.basis if picker else Basis()
        options = options or [(str(value), wording.label(str(value))) for value in schema.get("enum", [])]
        if schema.get("examples"):
            self.say("reply.lookup.which_like", field=_named(capability, [name]), example=schema["examples"][0])
        else:
            self.say("reply.lookup.which", field=_named(capability, [name]))
        self.choices += [Choice(name=capability.name, label=label, message=value) for value, label in options][
            :_MOST_BUTTONS
        ]
        self.remember["pending"] = {"tool": capability.name, "arguments": arguments, "asked": name}

    def fill_in(self, capability: Capability, arguments: dict[str, Any]) -> None:
        missing = capability.missing(arguments)
        what = wording.default_summary(capability.label, capability.ids_in(arguments), capability.parameters)
        self.forms.append(
            OwnRequest(
                key="",
                name=capability.name,
                is_playbook=capability.tool is None,
                arguments=arguments,
                status=OFFERED,
                summary=capability.label,
                standing=in_markdown("reply.form.to_fill", form=what, fields=_named(capability, missing))
                if missing
                else in_markdown("reply.form.filled", form=what),
            )
        )


def _step_of(form: OwnRequest) -> Form | Start:
    common: dict[str, Any] = {"id": "offer", "title": form.summary, "verbatim": True}
    if form.is_playbook:
        return Start(playbook=form.name, inputs=dict(form.arguments), offer=True, **common)
    return Form(tool=form.name, arguments=dict(form.arguments), **common)


def tool_choices(matches: Sequence[Match], text: str) -> list[Choice]:
    return [Choice(name=each.capability.name, label=each.capability.label, message=text) for each in matches]


def act_name(act: str, request: OwnRequest, argument: str = "") -> str:
    """The name of a choice that acts on a request. No tool's name begins so."""
    return f"@{act} {request.key} {argument}".strip()


def _blockquote(text: str) -> str:
    """Markdown ignores indents outside lists, and runs a line into the item above it unless an empty one parts them."""
    written: list[str] = []
    for line in read(text):
        words = escaped(line.text.removeprefix("- "))
        level = sum(bool(each.parent or each.style == "-") for each in line.chain)
        written += [f"> {'  ' * (level - 1)}- {words}"] if level else [">"] * bool(written) + [f"> {words}"]
    return "\n".join(written)


def _named(capability: Capability, names: list[str]) -> str:
    labels = (wording.label(name, capability.properties.get(name)).lower() for name in names)
    *first, last = (re.sub(r"\bid\b", "ID", label) for label in labels)
    return say("value.and", first=", ".join(first), last=last) if first else last

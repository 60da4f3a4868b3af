"""Getting a usable reply: repair by asking again, retry after a pause, then the next model in the chain."""

import logging
import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from django.utils import timezone
from opentelemetry import trace

from agentdesk.core import interruptions, snapshot
from agentdesk.core.errors import Unavailable
from agentdesk.core.plain import Explained
from agentdesk.core.sentences import fixed
from agentdesk.planning.models import ModelConfig
from agentdesk.planning.providers import configs, json_mode
from agentdesk.planning.providers.messages import (
    ModelFailed,
    PromptTooLong,
    Reply,
    Request,
    Said,
    ToolsRefused,
    Unusable,
)
from agentdesk.planning.providers.specs import ModelSpec
from agentdesk.planning.providers.usage import Account, Balance, OverBudget

Value = TypeVar("Value")

RETRIES = 2
REPAIRS = 2
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 10
_BACKUP = fixed("note.backup_model")

logger = logging.getLogger(__name__)
_without_tools: set[str] = set()
"""Models whose server has refused tools, so that this process need not find that out on every request."""


class NoModel(Exception):
    """No model gave a usable reply. `notices` tell the user why."""

    def __init__(self, notices: list[str]) -> None:
        super().__init__(" ".join(notices))
        self.notices = notices


@dataclass(frozen=True, kw_only=True)
class Question(Generic[Value]):
    build: Callable[[ModelSpec], Request]
    """The request depends on the model: on how much it can take in."""
    accept: Callable[[Reply], Value]
    """Raises Unusable."""
    on_text: Callable[[str], None] | None = None


def ask(name: str, question: Question[Value], account: Account) -> tuple[Value, list[str]]:
    """The first usable reply of the model and its fallbacks, and notices for the user. Raises NoModel."""
    notices: list[str] = []
    balance, tried = account.balance(), set[str]()
    while row := next((row for row in configs.chain(name) if row.name not in tried), None):
        tried.add(row.name)
        if row.name in balance.given_up:
            notices.append(f"The model {row.name} {balance.given_up[row.name]}.")
            continue
        try:
            value = ask_one(row, question, account, balance)
        except OverBudget as error:
            raise NoModel([*notices, str(error)]) from None
        except ModelFailed as failure:
            logger.warning("The model %s %s. %s", row.name, failure, failure.detail)
            notices.append(f"The model {row.name} {failure}.")
            snapshot.refresh()
            balance = account.balance()
        else:
            return value, [Explained(" ".join([*notices, f"{row.name} answered instead."]), _BACKUP)] if notices else []
    raise NoModel(notices or [f"The model {name} is not set up."])


def ask_one(row: ModelConfig, question: Question[Value], account: Account, balance: Balance) -> Value:
    dialogue = _Dialogue(_spec_of(row), not row.from_web, question, account)
    while (outcome := dialogue.attempt(balance)) is None:
        # A change to the workspace holds for the very next call, which a retry is.
        snapshot.refresh()
        if (now := configs.named(row.name)) is None:
            raise ModelFailed("is not set up")
        if (now.definition, now.api_key, now.from_web) != (row.definition, row.api_key, row.from_web):
            row, dialogue = now, replace(dialogue, spec=_spec_of(now), trusted=not now.from_web, window=0)
        balance = account.balance()
    return outcome[0]


def ask_unsaved(spec: ModelSpec, question: Question[Value], account: Account, *, trusted: bool) -> Value:
    dialogue = _Dialogue(_as_known(spec), trusted, question, account)
    while (outcome := dialogue.attempt(account.balance())) is None:
        pass
    return outcome[0]


def _spec_of(row: ModelConfig) -> ModelSpec:
    try:
        return _as_known(configs.load(row))
    except Unavailable as error:
        raise ModelFailed("is not set up", detail=str(error)) from None


def _as_known(spec: ModelSpec) -> ModelSpec:
    return spec.with_json_tools() if spec.profile.tools == "auto" and _identity(spec) in _without_tools else spec


def _identity(spec: ModelSpec) -> str:
    return f"{spec.model}@{configs.address(spec)}"


@dataclass
class _Dialogue(Generic[Value]):
    spec: ModelSpec
    trusted: bool
    question: Question[Value]
    account: Account
    corrections: list[Said] = field(default_factory=list)
    retries: int = 0
    repairs: int = 0
    window: int = 0
    """The model's context, once `spec` has a smaller one so that the prompt is cut shorter."""

    def attempt(self, balance: Balance) -> tuple[Value] | None:
        """The value, or None to try again. Raises ModelFailed when there is no point in that."""
        asked = self.question.build(self.spec)
        asked = replace(asked, history=[*asked.history, *self.corrections])
        in_json = self.spec.profile.tools == "json"
        request = json_mode.encoded(asked) if in_json else asked
        balance.check(request)
        started_at, reply, pause = timezone.now(), None, None
        try:
            reply = self._send(request, wrapped=in_json and bool(asked.tools))
            # A call that was cut short may be valid JSON and still lack an item or a digit.
            if reply.cut_short and (reply.calls or request.schema):
                raise Unusable("Your reply was cut off at the length limit. Send a shorter one.")
            value = self.question.accept(json_mode.decoded(reply) if in_json and asked.tools else reply)
        except interruptions.Interrupted:
            # The provider has the prompt and charges for it, so stopping is no way round a budget.
            self.account.book(self.spec, request, Reply(), started_at, "was stopped", False)
            raise
        except Unusable as objection:
            failure, pause = ModelFailed(objection.fault, detail=str(objection)), self._repair(objection, reply)
        except ModelFailed as error:
            failure, pause, reply = error, self._retry(error), Reply() if error.billed else None
        else:
            self.account.book(self.spec, request, reply, started_at, "", False)
            return (value,)
        self.account.book(self.spec, request, reply, started_at, str(failure), pause is None)
        if self.question.on_text:
            self.question.on_text("")
        if pause is None:
            raise failure
        interruptions.sleep(pause)
        return None

    def _send(self, request: Request, *, wrapped: bool) -> Reply:
        from agentdesk.planning.providers import adapter

        spec, show = self.spec, self.question.on_text
        on_text = (lambda text: show(json_mode.draft(text))) if show and wrapped else show
        about = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": spec.provider,
            "gen_ai.request.model": spec.model,
        }
        tracer = trace.get_tracer("agentdesk")
        with tracer.start_as_current_span(f"chat {spec.model}", attributes=about, record_exception=False) as span:
            window = self.window or spec.window
            reply = adapter.send(spec, request, trusted=self.trusted, on_text=on_text, window=window)
            span.set_attribute("gen_ai.usage.input_tokens", reply.input_tokens)
            span.set_attribute("gen_ai.usage.output_tokens", reply.output_tokens)
        return reply

    def _repair(self, objection: Unusable, reply: Reply | None) -> float | None:
        # The bad reply goes back as words: as a call with broken arguments, servers would refuse the whole history.
        wrote = "; ".join(f"{call.name}({call.arguments})" for call in reply.calls) or reply.text if reply else ""
        self.corrections = [Said("user", f"You sent: {wrote[:400] or '(nothing)'}\nIt was not used. {objection}")]
        self.repairs += 1
        return 0 if self.repairs <= REPAIRS else None

    def _retry(self, failure: ModelFailed) -> float | None:
        if isinstance(failure, ToolsRefused) and self.spec.profile.tools == "auto":
            _without_tools.add(_identity(self.spec))
            self.spec = self.spec.with_json_tools()
            return 0
        if isinstance(failure, PromptTooLong):
            self.window = self.window or self.spec.window
            profile = self.spec.profile.model_copy(update={"context_tokens": max(2048, self.spec.context_tokens // 3)})
            self.spec = self.spec.model_copy(update={"profile": profile})
        backoff = FIRST_PAUSE_SECONDS * 2**self.retries * random.uniform(0.75, 1.25)
        pause = backoff if failure.wait is None else failure.wait
        self.retries += 1
        return pause if failure.retry and self.retries <= RETRIES and pause <= LONGEST_PAUSE_SECONDS else None

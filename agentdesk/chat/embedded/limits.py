"""How much one customer, and all of an embed's customers together, may do and spend.

Signed customers and anonymous visitors are counted apart, so that strangers cannot use up what customers need.
"""

import ipaddress
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from agentdesk.chat.embedded import embeds
from agentdesk.chat.embedded.embeds import Site
from agentdesk.chat.models import Embed
from agentdesk.core import counting, live, sentences
from agentdesk.core.errors import InvalidInput, TooOften
from agentdesk.core.models import User
from agentdesk.notifications.news import notify_admins
from agentdesk.planning.providers.usage import OverBudget, Spending

REFRESHES_PER_MINUTE = 1800
"""Far more than several open windows ask for while answers stream."""
OPEN_STREAMS = 10

_PERIODS = {"minute": timedelta(minutes=1), "hour": timedelta(hours=1)}
_OF_THE_EMBED = {
    "messages_per_minute": "Messages a minute",
    "messages_per_day": "Messages a day",
    "tokens_per_day": "Model tokens a day",
    "cost_per_day": "Model cost a day",
    "visitors_per_day": "New visitors a day",
}


@dataclass(frozen=True)
class Use:
    key: str
    label: str
    is_anonymous: bool
    used: Decimal
    most: Decimal


@dataclass(frozen=True)
class _Limit:
    """One of an embed's keys, for one person, address or audience."""

    site: Site
    key: str
    whose: object

    @property
    def counter(self) -> str:
        return f"{self.key} of {self.whose}"

    @property
    def most(self) -> Decimal:
        is_fixed = self.key == "refreshes_per_minute"
        return Decimal(str(REFRESHES_PER_MINUTE if is_fixed else getattr(self.site.spec, self.key)))

    def add(self, amount: Decimal | int = 1) -> counting.Count:
        period = _PERIODS.get(self.key.rpartition("_")[2])
        return counting.add(self.counter, amount=amount, until=timezone.now() + period if period else _midnight())

    def take(self, sentence: str) -> None:
        """Take several in one transaction, so that a request which one of them refuses uses up none."""
        count = self.add()
        if count.amount > self.most:
            with sentences.of(self.site.agent.options):
                raise TooOften(sentences.say(sentence), wait=count.wait)
        if count.amount == self.most:
            self.report()

    def report(self) -> None:
        """Tell the admins, once a day, of a limit of the whole embed."""
        if self.key not in _OF_THE_EMBED or counting.add(f"told {self.counter}", until=_midnight()).amount > 1:
            return
        row, label = self.site.row, _OF_THE_EMBED[self.key].lower()
        who = "anonymous visitors" if self.whose == row.visitors_id else "signed customers"
        until = "for up to a minute" if self.key.endswith("minute") else "until midnight"
        outcome = "The guided planner answers them" if self.key.startswith(("tokens", "cost")) else "More are refused"
        notify_admins(
            title=f"The embed {row.shown_name} has reached its limit of {label}",
            text=f"The limit is {self.most:,}, and its {who} have used it. {outcome} {until}.",
            path=reverse("admin:edit", args=["embeds", row.pk]),
        )


def check_length(user: User, text: str) -> None:
    if (site := _site_of(user)) and len(text) > site.spec.longest_message:
        with sentences.of(site.agent.options):
            message = sentences.say("limit.too_long", most=site.spec.longest_message)
        raise InvalidInput(message, fields={"text": message})


def count_message(user: User, *, is_for_staff: bool) -> None:
    """Last in the transaction that stores it, since the embed's other messages wait for that to end.

    What others have sent never keeps a signed customer from a person.
    """
    if site := _site_of(user):
        _Limit(site, "person_messages_per_day", user.pk).take("limit.messages_today")
        _Limit(site, "person_messages_per_minute", user.pk).take("limit.too_fast")
        if is_for_staff and user.audience_id == site.row.customers_id:
            return
        _Limit(site, "messages_per_day", user.audience_id).take("limit.busy_today")
        _Limit(site, "messages_per_minute", user.audience_id).take("limit.busy")


def count_request(user: User, *, is_light: bool = False) -> None:
    """A light one reads no live record and starts nothing."""
    if site := _site_of(user):
        _Limit(site, "refreshes_per_minute" if is_light else "person_requests_per_minute", user.pk).take(
            "limit.too_fast"
        )


def check_streams(user: User) -> None:
    if live.open_streams(user.pk) >= OPEN_STREAMS:
        raise TooOften(sentences.say("limit.windows"), wait=live.HEARTBEAT_SECONDS)


def count_session(site: Site, user: User) -> None:
    _Limit(site, "person_sessions_per_minute", user.pk).take("limit.too_fast")


def count_new_visitor(site: Site, address: str) -> None:
    """In the transaction that creates them."""
    source = salted_hmac(f"visitors of {site.row.visitors_id}", _network(address), algorithm="sha256").hexdigest()
    _Limit(site, "address_visitors_per_hour", source).take("limit.busy")
    _Limit(site, "visitors_per_day", site.row.visitors_id).take("limit.busy_today")


def check_spending(planned: Spending) -> None:
    """As for an agent's budget: a prompt must fit in the tokens that are left, and some money must be left."""
    budgets = _budgets(planned)
    used = counting.amounts(limit.counter for limit, _ in budgets)
    for limit, wanted in budgets:
        if (gone := used.get(limit.counter, 0)) >= limit.most or gone + wanted > limit.most:
            with transaction.atomic():
                limit.report()
            raise OverBudget(f"The embed {limit.site.row.name} has reached its `{limit.key}`.")


def count_spending(spent: Spending) -> None:
    for limit, amount in _budgets(spent):
        limit.add(amount)


def use_today(embed: Embed) -> list[Use]:
    """Against each of the embed's daily limits: for its signed customers, and for visitors if it lets them in."""
    site, daily = Site(embed), [key for key in _OF_THE_EMBED if key.endswith("day")]
    limits = [_Limit(site, key, embed.customers_id) for key in daily if key != "visitors_per_day"]
    limits += [_Limit(site, key, embed.visitors_id) for key in daily if site.spec.anonymous_groups]
    used = counting.amounts(each.counter for each in limits)
    return [
        Use(
            key=each.key,
            label=_OF_THE_EMBED[each.key],
            is_anonymous=each.whose == embed.visitors_id,
            used=used.get(each.counter, Decimal(0)),
            most=each.most,
        )
        for each in limits
    ]


def _budgets(spending: Spending) -> list[tuple[_Limit, Decimal | int]]:
    if (site := _site_of(user := spending.customer)) is None:
        return []
    return [
        (_Limit(site, "person_tokens_per_day", user.pk), spending.tokens),
        (_Limit(site, "person_cost_per_day", user.pk), spending.cost),
        (_Limit(site, "tokens_per_day", user.audience_id), spending.tokens),
        (_Limit(site, "cost_per_day", user.audience_id), spending.cost),
    ]


def _site_of(user: User) -> Site | None:
    return embeds.of_audience(user.audience_id) if user.is_customer else None


def _midnight() -> datetime:
    return timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)


def _network(address: str) -> str:
    """One household has a whole /64 of IPv6 addresses to choose from."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))

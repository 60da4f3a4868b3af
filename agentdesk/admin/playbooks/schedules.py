"""A schedule's card. The usual times are picked, and any other is written as cron."""

import calendar
import re
import zoneinfo
from functools import cache
from typing import Any

from django import forms
from django.http import QueryDict

from agentdesk.admin.playbooks.cards import REDRAWS, Card, Plan, choice, put
from agentdesk.core.models import User
from approvals.forms.arguments import ArgumentsForm
from connectors import schemas
from connectors.forms import CODE, Text

_REPEATS = {
    "daily": "Every day",
    "weekdays": "Every weekday",
    "weekly": "Every week",
    "monthly": "Every month",
    "cron": "Other, written as cron",
}
_WEEKDAYS = {str((number + 1) % 7): name for number, name in enumerate(calendar.day_name)}
# Not every month has a later day.
_DAYS = {**{str(day): f"Day {day}" for day in range(1, 29)}, "L": "The last day"}
_CRON = re.compile(r"([0-5]?\d) ([01]?\d|2[0-3]) (\S+) \* (\S+)")


@cache
def _zones() -> dict[str, str]:
    return {name: name.replace("_", " ") for name in ["UTC", *sorted(zoneinfo.available_timezones() - {"localtime"})]}


def _picked(cron: str) -> dict[str, str]:
    picked = {"repeat": "cron", "time": "09:00", "weekday": "1", "day": "1", "cron": cron}
    if found := _CRON.fullmatch(cron):
        minute, hour, day, weekday = found.groups()
        picked["time"] = f"{hour:0>2}:{minute:0>2}"
        if day == "*" and weekday in ("*", "1-5"):
            picked["repeat"] = "daily" if weekday == "*" else "weekdays"
        elif day == "*" and weekday in _WEEKDAYS:
            picked |= {"repeat": "weekly", "weekday": weekday}
        elif weekday == "*" and day in _DAYS:
            picked |= {"repeat": "monthly", "day": day}
    return picked


def _cron(picked: dict[str, Any]) -> str:
    if picked["repeat"] == "cron":
        return str(picked["cron"] or "")
    hour, minute = map(int, str(picked["time"]).split(":")[:2])
    day = picked["day"] if picked["repeat"] == "monthly" else "*"
    weekday = {"weekdays": "1-5", "weekly": picked["weekday"]}.get(picked["repeat"], "*")
    return f"{minute} {hour} {day} * {weekday}"


class _Time(forms.TimeField):
    def to_python(self, value: Any) -> Any:
        if not value:
            raise forms.ValidationError("Choose a time.")
        return super().to_python(value)


class ScheduleCard(Card):
    key, icon = "schedules", "calendar-clock"

    def __init__(self, plan: Plan, place: int, data: QueryDict | None = None) -> None:
        super().__init__(plan, place, data)
        self.name, self.written = str(place), plan.schedules[place]
        self.picked = picked = _picked(self.written.get("cron", ""))
        self.heading = {
            "weekly": f"Every {_WEEKDAYS[picked['weekday']]} at {picked['time']}",
            "monthly": f"{_DAYS[picked['day']]} of every month at {picked['time']}",
            "cron": f"By cron: {picked['cron']}",
        }.get(picked["repeat"], f"{_REPEATS[picked['repeat']]} at {picked['time']}")

    @property
    def summary(self) -> str:
        person = User.objects.filter(username=self.written.get("as", "")).first()
        zone = self.written.get("timezone", "UTC").replace("_", " ")
        return f"{zone} time, as {person.display_name if person else 'nobody yet'}"

    @classmethod
    def can_show(cls, value: Any) -> bool:
        return isinstance(value, list) and all(
            isinstance(each, dict)
            and all(isinstance(item, dict if key == "inputs" else str) for key, item in each.items())
            for each in value
        )

    @classmethod
    def insert(cls, plan: Plan, place: int, kind: str) -> None:
        """`kind` is the browser's time zone."""
        plan.schedules.insert(place, {"cron": "0 9 * * 1-5", "timezone": kind if kind in _zones() else "UTC"})

    def remove(self) -> None:
        del self.plan.schedules[self.place]

    def add_fields(self) -> None:
        picked, repeat = self.picked, self.picked["repeat"]
        self.add("repeat", "How often", choice(_REPEATS, repeat, REDRAWS), repeat)
        if repeat == "weekly":
            self.add("weekday", "On", choice(_WEEKDAYS, ""), picked["weekday"])
        if repeat == "monthly":
            self.add("day", "On", choice(_DAYS, ""), picked["day"])
        if repeat != "cron":
            self.add("time", "At", _Time(widget=forms.TimeInput({"type": "time"})), picked["time"])
        else:
            hint = "Minute, hour, day, month and weekday, like 0 9 * * 1 for Mondays at nine."
            self.add("cron", "Cron", Text(widget=forms.TextInput(CODE)), picked["cron"], hint, needed=True)
        zone, user = self.written.get("timezone", "UTC"), self.written.get("as", "")
        self.add("timezone", "Time zone", choice(_zones(), zone), zone)
        hint = "It has this person's rights, and its requests are theirs."
        self.add("as", "Runs as", choice({"": "Choose…", **people()}, user), user, hint, needed=True)
        given = ArgumentsForm(schema=self.plan.inputs, prefix="", values=self.written.get("inputs"))
        for name, field in given.fields.items():
            if not schemas.holds_secret(self.plan.properties[name], self.plan.inputs):
                value, is_needed = given.initial.get(name), name in given.required_names
                self.add(f"input-{name}", str(field.label), field, value, str(field.help_text), needed=is_needed)

    def apply(self, edited: dict[str, Any]) -> None:
        if edited.keys() & self.picked.keys():
            is_to_be_typed = edited.get("repeat") == "cron"
            self.written["cron"] = "" if is_to_be_typed else _cron({**self.picked, **edited})
        inputs = dict(self.written.get("inputs", {}))
        for name, value in edited.items():
            if name in ("timezone", "as"):
                put(self.written, name, value)
            elif name.startswith("input-"):
                inputs[name.removeprefix("input-")] = value
                put(self.written, "inputs", {key: item for key, item in inputs.items() if item is not None})

    def field_at(self, path: tuple[str | int, ...]) -> str:
        return f"input-{path[1]}" if len(path) > 1 else super().field_at(path)


def people() -> dict[str, str]:
    active = User.objects.filter(is_active=True).order_by("username")
    return {person.username: person.display_name for person in active}

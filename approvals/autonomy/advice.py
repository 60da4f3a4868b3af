"""A tool's record, slice by slice, and the promotions that it supports. Nothing here changes anything."""

from collections import Counter
from dataclasses import dataclass

from approvals.autonomy import confidence
from approvals.autonomy.models import Appetite
from approvals.autonomy.slices import Slice, Trial, slices_of, trials_of
from approvals.contract import ladder
from approvals.models import Effect, Stage
from approvals.policy.rules import LiveRule, load_rules
from connectors.models import Tool

FRICTION_REVIEWS = 20
FRICTION_SECONDS = 15


@dataclass(frozen=True)
class SliceRecord:
    slice: Slice
    trials: int
    approved: int
    flaws: dict[str, int]
    bound: float
    more_needed: int | None
    saves: int
    """Decisions in the last 30 days that the promotion would have made unnecessary."""
    narrows: tuple[LiveRule, ...]
    """The rules that asked for a person in most of these calls. A rule for rarer, riskier calls stays as it is."""
    is_promoted: bool

    @property
    def is_recommended(self) -> bool:
        return self.more_needed == 0 and self.saves > 0 and not self.is_promoted


@dataclass(frozen=True)
class Advice:
    tool: Tool
    target: Effect
    """The next step: `allow` for a tool that may be autonomous, and otherwise `confirm`."""
    ceiling: str
    """Why the step is no larger, or why there is none."""
    tolerance: float
    records: list[SliceRecord]
    friction: str

    @property
    def recommended(self) -> list[SliceRecord]:
        """The widest first. Where several cover the same past calls, the one that promises least comes first."""
        if self.tool.stage in (Stage.OFF, Stage.READ_ONLY, Stage.DRAFT):
            return []
        found = [record for record in self.records if record.is_recommended]
        return sorted(found, key=lambda record: (-record.saves, "<=" not in record.slice.condition))


def advise(tool: Tool) -> Advice:
    ceiling = ladder.unfit(tool)
    target = Effect.CONFIRM if ceiling else Effect.ALLOW
    everything = trials_of(tool)
    trials = [trial for trial in everything if trial.effect.strictness > target.strictness]
    slices = slices_of(tool, trials)
    tolerance = Appetite.current().tolerance
    rules = [rule for rule in load_rules() if Effect(rule.spec.effect).strictness > target.strictness]
    promoted = set(tool.promotions.filter(revoked_at=None).values_list("condition", flat=True))
    covered = [each for each in slices if each.condition in promoted]
    records = [_record(each, trials, rules, covered, tolerance, len(slices)) for each in slices]
    return Advice(tool, target, ceiling, tolerance, records, _friction(everything))


def _record(
    part: Slice, everything: list[Trial], rules: list[LiveRule], covered: list[Slice], tolerance: float, slices: int
) -> SliceRecord:
    trials = [trial for trial in everything if part.holds(trial)]
    flaws = Counter(trial.flaw for trial in trials if trial.flaw)
    matches = Counter(rule_id for trial in trials for rule_id in trial.matched)
    narrows = tuple(
        rule for rule in rules if rule.spec.effect in ("confirm", "review") and matches[rule.id] * 2 > len(trials)
    )
    staying = {rule.id for rule in rules} - {rule.id for rule in narrows}
    spared = [trial for trial in trials if trial.days_ago <= 30 and staying.isdisjoint(trial.matched)]
    counts = {"errors": flaws.total(), "trials": len(trials), "slices": slices}
    return SliceRecord(
        slice=part,
        trials=len(trials),
        approved=len(trials) - flaws.total(),
        flaws=dict(flaws),
        bound=confidence.upper_bound(**counts),
        more_needed=confidence.more_needed(tolerance, **counts),
        saves=sum(not any(each.holds(trial) for each in covered) for trial in spared),
        narrows=narrows,
        is_promoted=part in covered,
    )


def _friction(trials: list[Trial]) -> str:
    reviews = [trial for trial in trials if trial.effect == Effect.REVIEW][: FRICTION_REVIEWS * 5]
    quick = sum(
        trial.seconds_to_decide is not None and trial.seconds_to_decide <= FRICTION_SECONDS for trial in reviews
    )
    if (
        len(reviews) < FRICTION_REVIEWS
        or quick < len(reviews) * 0.9
        or any(t.flaw in ("rejected", "edited") for t in reviews)
    ):
        return ""
    return (
        f"The last {len(reviews)} reviews were all approved, {quick} of them within {FRICTION_SECONDS} seconds. "
        "Either they are not needed or they are not being read, and unread approvals are weak evidence."
    )

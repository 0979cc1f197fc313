"""The suite that some cases come to under a rulebook, with both sides of every limit in it."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from tillproof.architect.cases import Built, build, currency_of, minor
from tillproof.architect.limits import Limit, limits_of
from tillproof.architect.results import Case, Drafted, Dropped, Plan, Sides
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.scenarios.slugs import free_slug


def sift(
    cases: Iterable[Case], rulebook: Rulebook, *, now: datetime
) -> tuple[list[Built], list[Dropped]]:
    sound, dropped = [], []
    for case in cases:
        try:
            sound.append(build(case, rulebook, now=now))
        except ValueError as error:
            dropped.append(Dropped(what=case.title, reason=f"{str(error).rstrip('.')}."))
    return sound, dropped


def plan(cases: Sequence[Case], rulebook: Rulebook, *, now: datetime) -> Plan:
    """It needs no model, so it is made again for whatever rulebook a person adopts."""
    sound, dropped = sift(cases, rulebook, now=now)
    suite = _Suite(rulebook, now)
    for built in sound:
        suite.add(built, by_model=True)
    limits = [
        Sides(
            limit=f"{it.subject}: {it.terms}",
            within=suite.cover(it, it.within),
            beyond=suite.cover(it, it.beyond),
        )
        for it in limits_of(rulebook)
    ]
    drafted = tuple(it for _, it in suite.members.values())
    return Plan(scenarios=drafted, limits=tuple(limits), dropped=tuple(dropped))


class _Suite:
    def __init__(self, rulebook: Rulebook, now: datetime) -> None:
        self._rulebook, self._now = rulebook, now
        self.members: dict[str, tuple[Built, Drafted]] = {}

    def add(self, built: Built, *, by_model: bool) -> str:
        """Its slug. The same request over the same data is kept only once."""
        new = built.scenario
        for slug, (known, _) in self.members.items():
            if (known.scenario.start, known.scenario.request) == (new.start, new.request):
                return slug
        slug = free_slug(new.slug, self.members)
        scenario = new.model_copy(update={"slug": slug})
        drafted = Drafted(scenario=scenario, granted=built.ruling.granted, by_model=by_model)
        self.members[slug] = built, drafted
        return slug

    def cover(self, limit: Limit, side: Case) -> str | None:
        """The slug of a scenario on this side of the limit. One is added if there is none."""
        sound, _ = sift([side], self._rulebook, now=self._now)
        if not sound:
            return None
        wanted = self._place(sound[0], limit)
        found = (slug for slug, (it, _) in self.members.items() if self._place(it, limit) == wanted)
        return next(found, None) or self.add(sound[0], by_model=False)

    def _place(self, built: Built, limit: Limit) -> list[object]:
        case, rulebook = built.case, self._rulebook
        read = {
            "amount": minor(case.amount or case.price, case, rulebook),
            "had_before": minor(case.had_before, case, rulebook),
            "others_had_today": minor(case.others_had_today, case, rulebook),
            "currency": currency_of(case, rulebook),
        }
        return [case.asks_for, built.ruling, *((dict(case) | read)[it] for it in limit.fields)]

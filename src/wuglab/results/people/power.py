"""How many people are needed to detect an effect that a learner predicts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import nctdtr, ndtri, stdtrit

from wuglab.errors import WuglabError
from wuglab.results.claims import region, sides
from wuglab.results.declarations import DEFAULT
from wuglab.results.statistics import group_means
from wuglab.results.values import Values
from wuglab.ties import difference
from wuglab.wording import described

MOST = 10**7


class Effect(NamedTuple):
    name: str
    learner: str
    design: str
    size: float
    variance: float
    noises: int  # measurements of each person
    bound: float  # that the size is tested against
    direction: int = 0  # from the bound, in which it is claimed to lie


def sample_sizes(
    values: Values, noise: float, lapse: float, power: float, alpha: float
) -> pd.DataFrame:
    if not (noise >= 0 and 0 <= lapse < 1 and 0 < alpha < power < 1):
        raise WuglabError(
            "`noise` cannot be negative, `lapse` lies from 0 to below 1, and "
            "0 < `alpha` < `power` < 1."
        )
    if noise > 0.5 and (values.headline["measure"] == "proportion").all():
        raise WuglabError(
            f"a proportion's standard deviation cannot be {noise:g}. Write 15 points as 0.15."
        )
    rows = []
    effects = (*_against_chance(values), *_claimed(values))
    for effect, learner, design, size, variance, noises, bound, direction in effects:
        size = float(difference((1 - lapse) * size, bound))
        sd = np.sqrt((1 - lapse) ** 2 * variance + noises * noise**2)
        needed = participants_needed(size, sd, 2 if design == "between" else 1, power, alpha)
        effect += " (against the claim)" * (size * direction < 0)
        rows.append((effect, learner, design, size, sd, needed))
    if not rows:
        raise WuglabError(
            "this run predicts no effect: no task has a chance level, "
            "and no claim a `minus` and a direction."
        )
    return pd.DataFrame(
        rows, columns=["effect", "learner", "design", "size", "sd", "n_per_group"]
    ).astype({"n_per_group": "Int64"})


def participants_needed(
    size: float, sd: float, groups: int, power: float, alpha: float
) -> int | None:
    """The least n in each group for a two-sided t-test, from the noncentral t distribution."""
    if not abs(size) > 0 or np.isnan(sd):
        return None

    def enough(n: int) -> bool:
        freedom, shift = groups * (n - 1), abs(size) / sd * np.sqrt(n / groups)
        # SciPy gives NaN for a tail too far out to matter.
        lower = nctdtr(freedom, [shift, -shift], stdtrit(freedom, alpha / 2))
        return np.nansum(lower) >= power

    if sd < abs(size) / 1000:
        return 2
    # The normal approximation gives a little too few, so the answer lies just above it.
    normal = groups * ((ndtri(power) - ndtri(alpha / 2)) * sd / size) ** 2
    if normal > MOST:
        return None
    low, high = 1, int(normal) + 30
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high


def _variance(people: pd.Series, *rows: pd.DataFrame) -> float:
    """One participant shows no variance, unless every other would have given the same."""
    if rows[0]["participant"].nunique() > 1:
        return float(people.var(skipna=False))
    return float(people.var(ddof=0)) if all(r["deterministic"].all() for r in rows) else np.nan


def _against_chance(values: Values) -> Iterator[Effect]:
    keys = ["learner", "task", *values.factors]
    for (learner, task, *levels), rows in values.headline.groupby(keys, sort=False, observed=True):
        if (chance := values.record.tasks[task].chance) is not None:
            cell = f" at {described(dict(zip(values.factors, levels, strict=True)))}" * bool(levels)
            size = float(difference(rows["value"].mean(skipna=False), chance))
            yield Effect(
                f"{task}{cell}, against chance",
                learner,
                "one group",
                size,
                _variance(rows["value"], rows),
                1,
                0,
            )


def _claimed(values: Values) -> Iterator[Effect]:
    person = ["participant", "control", *values.factors]  # nobody is in two cells
    for claim in values.record.claims:
        start, stop = region(claim)
        if claim.minus is None or claim.trend or claim.each or claim.statistic != "mean":
            continue
        # No two groups of people are two learners, and no t-test shows that an effect is small.
        if "learner" in claim.minus or np.isfinite(stop - start):
            continue
        bound = start if np.isfinite(start) else stop
        for learner in claim.learners or values.headline["learner"].unique():
            if rows := sides(values, claim, learner, DEFAULT):
                one, other = (group_means(side, person) for side in rows)
                size = float(difference(one.mean(skipna=False), other.mean(skipna=False)))
                name = claim.name + f", from {bound:g}" * bool(bound)
                if claim.minus.keys() <= {"task", "condition", "checkpoint"}:
                    paired = one.align(other, join="inner")
                    design = "within", size, _variance(paired[0] - paired[1], *rows), 2
                else:
                    variances = _variance(one, rows[0]), _variance(other, rows[1])
                    design = "between", size, sum(variances) / 2, 1
                yield Effect(name, learner, *design, bound, 1 if bound == start else -1)

"""How many people are needed to detect an effect that a learner predicts."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import nctdtr, ndtri, stdtrit

from wuglab.errors import WuglabError
from wuglab.results.claims import per_participant, region, sides
from wuglab.results.declarations import DEFAULT
from wuglab.results.values import Values
from wuglab.ties import difference
from wuglab.wording import described

MOST = 10**7
Effect = tuple[str, str, str, float, float, int]  # what, learner, design, size, variance, noises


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
    for effect, learner, design, size, variance, noises in (
        *_against_chance(values),
        *_claimed(values),
    ):
        size, sd = (1 - lapse) * size, np.sqrt((1 - lapse) ** 2 * variance + noises * noise**2)
        needed = participants_needed(size, sd, 2 if design == "between" else 1, power, alpha)
        rows.append((effect, learner, design, size, sd, needed))
    if not rows:
        raise WuglabError(
            "this run predicts no effect: no task has a chance level, and no claim a `minus`."
        )
    return pd.DataFrame(
        rows, columns=["effect", "learner", "design", "size", "sd", "n_per_group"]
    ).astype({"n_per_group": "Int64"})


def participants_needed(
    size: float, sd: float, groups: int, power: float, alpha: float
) -> int | None:
    """The least n in each group for a two-sided t-test, from the noncentral t distribution."""
    if not abs(size) > 0:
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


def _variance(values: pd.Series) -> float:
    return float(values.var(skipna=False)) if len(values) > 1 else 0.0


def _against_chance(values: Values) -> Iterator[Effect]:
    keys = ["learner", "task", *values.factors]
    for (learner, task, *levels), rows in values.headline.groupby(keys, sort=False, observed=True):
        if (chance := values.record.tasks[task].chance) is not None:
            cell = f" at {described(dict(zip(values.factors, levels, strict=True)))}" * bool(levels)
            size = float(difference(rows["value"].mean(skipna=False), chance))
            yield (
                f"{task}{cell}, against chance",
                learner,
                "one group",
                size,
                _variance(rows["value"]),
                1,
            )


def _claimed(values: Values) -> Iterator[Effect]:
    for claim in values.record.claims:
        if claim.minus is None or claim.trend or claim.each or claim.statistic != "mean":
            continue
        if "learner" in claim.minus:  # no two groups of people are these two
            continue
        for learner in claim.learners or values.headline["learner"].unique():
            if rows := sides(values, claim, learner, DEFAULT):
                one, other = (per_participant(claim, side) for side in rows)
                size = float(difference(one.mean(skipna=False), other.mean(skipna=False)))
                start, stop = region(claim)
                name = claim.name + " (against the claim)" * (size < 0 <= start or size > 0 >= stop)
                if claim.minus.keys() <= {"task", "condition", "checkpoint"}:
                    yield name, learner, "within", size, _variance(one - other), 2
                else:
                    yield (
                        name,
                        learner,
                        "between",
                        size,
                        (_variance(one) + _variance(other)) / 2,
                        1,
                    )

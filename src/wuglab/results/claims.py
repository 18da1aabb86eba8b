"""Judging each claim, for each learner, under each reading."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from wuglab.results.declarations import Claim, Where
from wuglab.results.statistics import bootstrap, half_width
from wuglab.results.values import Values
from wuglab.ties import difference
from wuglab.wording import as_list

COLUMNS = ["claim", "learner", "reading", "verdict", "estimate", "ci_low", "ci_high", "n_undefined"]


class Judgement(NamedTuple):
    verdict: str
    estimate: float
    low: float
    high: float
    undefined: int


def judge_all(values: Values) -> pd.DataFrame:
    """A claim has no row where the run lacks a value that it needs."""
    rows = [
        (claim.name, learner, reading, *judgement)
        for claim in values.record.claims
        for learner in claim.learners or list(values.headline["learner"].unique())
        for reading in values.record.readings
        if (judgement := judge(claim, sides(values, claim, learner, reading), values.factors))
    ]
    return pd.DataFrame(rows, columns=COLUMNS).astype(
        {"estimate": float, "ci_low": float, "ci_high": float}
    )


def sides(values: Values, claim: Claim, learner: str, reading: str) -> list[pd.DataFrame]:
    """The rows that a claim reads, and those that it subtracts. None, if any is missing or
    in other units."""

    def gather(change: Where) -> pd.DataFrame | None:
        parts = []
        for choice in claim.choices:
            where: Where = {"learner": learner, **choice, **change}
            free = values.factors if claim.each else [claim.trend] if claim.trend else []
            rows = values.select(where, reading, every=free)
            if any(set(as_list(wanted)) - set(rows[name]) for name, wanted in where.items()):
                return None
            parts.append(rows)
        joined = pd.concat(parts) if len(parts) > 1 else parts[0]
        if claim.trend:  # levels that are not all numbers count in the order that the file gives
            design = values.record.design(reading, where.get("control", ""))
            rank = {level: n for n, level in enumerate(design.factors[claim.trend])}
            joined = joined.sort_values(claim.trend, key=lambda c: c.map(rank), kind="stable")
        return joined[~joined.index.duplicated()]

    found = [gather(change) for change in ([{}] if claim.minus is None else [{}, claim.minus])]
    complete = [rows for rows in found if rows is not None]
    if len(complete) < len(found):
        return []
    if pd.concat(rows["measure"] for rows in complete).nunique() == 1:
        return complete
    cells = _cells(claim, complete, values.factors)
    mixed = any(pd.concat(side["measure"] for side in cell).nunique() > 1 for cell in cells)
    return [] if mixed else complete


def judge(claim: Claim, rows: list[pd.DataFrame], factors: list[str]) -> Judgement | None:
    judgements = [
        _judge_cell(claim, cell)
        for cell in (_cells(claim, rows, factors) if rows else ())
        if not claim.trend or all(side[claim.trend].nunique() > 1 for side in cell)
    ]
    low, high = region(claim)

    def badness(judgement: Judgement) -> tuple[int, float]:
        outside = max(low - judgement.estimate, judgement.estimate - high)
        return ["holds", "unclear", "fails"].index(judgement.verdict), np.nan_to_num(
            outside, nan=np.inf
        )

    return max(judgements, key=badness, default=None)


def _cells(
    claim: Claim, rows: list[pd.DataFrame], factors: list[str]
) -> Iterator[list[pd.DataFrame]]:
    """With `each`, every cell's own rows, and those that are subtracted from them."""
    if not claim.each:
        yield rows
        return
    axes = [axis for axis in ("learner", "control", "checkpoint", *factors) if axis != claim.trend]
    # There is one reading. It leaves something to group by, whatever `minus` changes.
    shared = ["reading", *(axis for axis in axes if axis not in (claim.minus or {}))]
    subtracted = [dict(list(side.groupby(shared, sort=False, observed=True))) for side in rows[1:]]
    for _, cell in rows[0].groupby(axes, sort=False, observed=True):
        others = [side.get(tuple(cell[shared].iloc[0])) for side in subtracted]
        if all(other is not None and not other.index.equals(cell.index) for other in others):
            yield [cell, *others]


def per_participant(claim: Claim, rows: pd.DataFrame) -> pd.Series:
    """Each participant's mean, or slope. It is undefined if any of their values is."""
    participants, who = np.unique(rows["participant"], return_inverse=True)
    weights = np.ones(len(rows))
    scale = np.bincount(who)
    if claim.trend:
        levels = list(rows[claim.trend].unique())
        if not any(isinstance(level, str) for level in set(levels) - {"unlimited"}):
            levels.sort(key=lambda level: np.inf if level == "unlimited" else level)
        steps = np.array([levels.index(level) for level in rows[claim.trend]], float)
        weights = steps - (np.bincount(who, steps) / scale)[who]
        scale = np.bincount(who, weights**2)
    terms = weights * rows["value"].to_numpy()
    rising, falling = (
        np.bincount(who, np.maximum(terms, 0)),
        np.bincount(who, np.maximum(-terms, 0)),
    )
    return pd.Series(difference(rising, falling) / scale, participants)


def _judge_cell(claim: Claim, rows: list[pd.DataFrame]) -> Judgement:
    paired = pd.concat(
        [per_participant(claim, side) for side in rows], axis=1, join="inner"
    ).to_numpy()
    first, second = paired[:, 0], paired[:, 1] if len(rows) > 1 else np.zeros(len(paired))
    effects = difference(first, second)
    if undefined := int(np.isnan(effects).sum()):
        return Judgement("unclear", np.nan, np.nan, np.nan, undefined)
    estimate = low = high = float(effects.mean())
    if len(effects) == 1 and not (
        claim.statistic == "mean" and all(s["deterministic"].all() for s in rows)
    ):
        return Judgement(
            "unclear", estimate if claim.statistic == "mean" else np.nan, np.nan, np.nan, 0
        )
    if claim.statistic == "sd":

        def spread(one: np.ndarray, other: np.ndarray) -> np.ndarray:
            return difference(one.std(axis=-1, ddof=1), other.std(axis=-1, ddof=1))

        estimate, (low, high) = float(spread(first, second)), bootstrap(spread, first, second)
    elif difference(effects.max(), effects.min()):
        half = float(half_width(effects.std(ddof=1), len(effects)))
        low, high = estimate - half, estimate + half
        if len(rows) == 1 and not claim.trend and (rows[0]["measure"] == "proportion").all():
            low, high = max(low, 0.0), min(high, 1.0)
    return Judgement(verdict(claim, low, high), estimate, low, high, 0)


def region(claim: Claim) -> tuple[float, float]:
    if claim.near is not None and claim.margin is not None:
        return claim.near - claim.margin, claim.near + claim.margin
    return (
        -np.inf if claim.above is None else claim.above,
        np.inf if claim.below is None else claim.below,
    )


def verdict(claim: Claim, low: float, high: float) -> str:
    """A margin includes its edges. `above` and `below` do not: exactly 0 is not above 0."""
    start, stop = region(claim)
    gaps = difference([low, stop, high, stop], [start, high, start, low])
    inside = gaps >= 0 if claim.near is not None else gaps > 0
    return "holds" if inside[:2].all() else "unclear" if inside[2:].all() else "fails"


def without_repeats(verdicts: pd.DataFrame, values: Values) -> pd.DataFrame:
    """Leave out a reading that, for the learners that a claim reads, is the same as an earlier."""
    keys: dict[tuple, list] = defaultdict(list)
    for entry in values.record.entries:
        baseline = values.record.design(entry.reading, entry.control).baseline
        keys[entry.reading, entry.learner].append(
            (entry.key, *entry.participants, *baseline.items())
        )
    others = {claim.name: claim.named("learner") for claim in values.record.claims}
    runs = [
        (
            row.claim,
            row.learner,
            *(tuple(keys[row.reading, n]) for n in (row.learner, *others[row.claim])),
        )
        for row in verdicts.itertuples()
    ]
    return verdicts[~pd.Series(runs, verdicts.index, dtype=object).duplicated()]


def deciding_choices(verdicts: pd.DataFrame, readings: dict[str, dict[str, str]]) -> list[str]:
    """The choices that, changed alone between two readings, change one claim's verdict."""
    deciding = []
    for choice in dict.fromkeys(choice for taken in readings.values() for choice in taken):
        others = [
            frozenset(p for p in readings[r].items() if p[0] != choice) for r in verdicts["reading"]
        ]
        if len(set(zip(others, verdicts["verdict"], strict=True))) > len(set(others)):
            deciding.append(choice)
    return deciding

"""A finished run, set against a user's human data."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from wuglab.corpus import offsets_of, spans
from wuglab.results.figures.style import canvas, look, name_points, short, styled
from wuglab.results.people.human import Human
from wuglab.results.statistics import bootstrap, correlation, half_width
from wuglab.ties import difference

SPLITS = 500


@dataclass(frozen=True)
class Comparison:
    """`fits` has a row for each learner, and `conditions` the means behind them."""

    fits: pd.DataFrame
    conditions: pd.DataFrame
    listening: bool
    reading: str  # which columns were matched

    @property
    def readable(self) -> pd.DataFrame:
        """`fits`, with each interval beside its estimate, and without what is empty."""
        fits = self.fits.dropna(axis=1, how="all").drop(columns="measure")
        for name in (name for name in ("r", "rmse", "held_out_rmse") if f"{name}_low" in fits):
            parts = zip(fits[name], fits.pop(f"{name}_low"), fits.pop(f"{name}_high"), strict=True)
            fits[name] = [
                "" if pd.isna(v) else f"{v:.2f} [{low:.2f}, {high:.2f}]" for v, low, high in parts
            ]
        return fits if fits["n_undefined"].any() else fits.drop(columns="n_undefined")

    def figure(self) -> Figure:
        """People's means against each learner's."""
        learners = list(self.conditions.groupby("learner", sort=False))
        width = min(len(learners), 4)
        height = -(-len(learners) // width)
        with styled():
            figure = canvas(max(2.7 * width, 4), max(2.7 * height, 3.8))
            grid = figure.subplots(height, width, squeeze=False, sharey=True).ravel()
            for number, (axes, (learner, rows)) in enumerate(zip(grid, learners, strict=False)):
                fit = self.fits.iloc[number]
                axes.vlines(rows["model"], rows["human_ci_low"], rows["human_ci_high"], "0.7", lw=1)
                axes.plot(rows["model"], rows["human"], ls="", **look(number))
                if len(rows) <= 10:
                    known = rows.dropna(subset="model")
                    names = [
                        short(re.sub(r"(^|(?<=, ))\S+[ =]", "", c), 22) for c in known["condition"]
                    ]
                    points = known[["model", "human"]]
                    span = (points.max() - points.min()).to_numpy()
                    room = span * [0.05 * max(map(len, names), default=0), 0.09]
                    name_points(axes, names, points.to_numpy(), room)
                if not self.listening and fit["measure"] == "proportion":
                    axes.axline((0.5, 0.5), slope=1, color="0.6", lw=0.7, ls=":")
                score = f", r = {fit['r']:.2f}" if not self.listening and pd.notna(fit["r"]) else ""
                axes.set(title=f"{short(learner)}{score}", xlabel=f"learner ({fit['measure']})")
                axes.margins(0.25, 0.12)
            for axes in grid[len(learners) :]:
                axes.remove()
            figure.supylabel("people (seconds)" if self.listening else "people", fontsize=9)
        return figure

    def __repr__(self) -> str:
        return f"{self.reading}\n{self.readable.to_string(index=False)}"

    def _repr_html_(self) -> str:
        from wuglab.results.report import table_and_figure

        return table_and_figure(self.readable, self.figure())


def compare(human: Human, novelty: bool = True) -> Comparison:
    people = human.rows.groupby(["condition", "participant"], sort=False)["value"].mean().unstack()
    means = people.mean(axis=1)
    margins = half_width(people.std(axis=1), people.count(axis=1))
    ceiling = noise_ceiling(people.to_numpy())
    bounds = (0, 1) if human.scale == "proportion" else (-np.inf, np.inf)
    fits, conditions = [], []
    for learner, rows in human.model.groupby("learner", sort=False):
        rows = rows.set_index("condition").reindex(means.index)
        ours, theirs, measure = rows["value"].to_numpy(), means.to_numpy(), rows["measure"].iloc[0]
        conditions.append(
            pd.DataFrame(
                {
                    "learner": learner,
                    "condition": means.index,
                    "model": ours,
                    "human": theirs,
                    "human_ci_low": np.clip(theirs - margins, *bounds),
                    "human_ci_high": np.clip(theirs + margins, *bounds),
                }
            )
        )
        fit = {
            "learner": learner,
            "measure": measure,
            "conditions": len(ours),
            "n_undefined": np.isnan(ours).sum(),
        }
        if human.listening:
            longer = np.where((rows["familiar"] == "high") == novelty, -ours, ours)
            fits.append(fit | _directions(longer, theirs, pd.factorize(rows["cell"])[0]))
        else:
            fits.append(
                fit
                | _fit(ours, theirs, (rows["measure"] == human.scale).all())
                | {"noise_ceiling": ceiling}
            )
    return Comparison(
        pd.DataFrame(fits), pd.concat(conditions, ignore_index=True), human.listening, human.reading
    )


def _directions(ours: np.ndarray, theirs: np.ndarray, cells: np.ndarray) -> dict[str, Any]:
    """Of the pairs of conditions that people told apart in a cell, those ordered alike."""
    counts = np.zeros(4, int)
    for a in range(len(ours)):
        gaps = difference(theirs[a], theirs[:a])
        signs = np.sign(difference(ours[a], ours[:a]) * gaps)[(cells[:a] == cells[a]) & (gaps != 0)]
        counts += [len(signs), (signs > 0).sum(), (signs == 0).sum(), (signs < 0).sum()]
    return dict(zip(("pairs", "same", "tied", "opposite"), counts.tolist(), strict=True))


def _fit(ours: np.ndarray, theirs: np.ndarray, same_scale: bool) -> dict[str, float]:
    """Intervals are over conditions."""
    fit = dict.fromkeys(("r", "r_low", "r_high"), np.nan)
    if not np.isnan(ours).any():
        fit = dict(zip(fit, correlation(ours, theirs), strict=True))
    undefined = np.full(len(ours), np.nan)
    errors = {
        "rmse": ours - theirs if same_scale else undefined,
        "held_out_rmse": held_out_errors(ours, theirs),
    }
    for name, error in errors.items():
        low, high = bootstrap(_root_mean_square, error) if len(error) > 2 else (np.nan, np.nan)
        fit |= {name: float(_root_mean_square(error)), f"{name}_low": low, f"{name}_high": high}
    return fit


def _root_mean_square(errors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(errors).mean(axis=-1))


def held_out_errors(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Each condition's error under a straight line fitted to all of the other conditions."""
    n = len(ours)
    if n < 3:
        return np.full(n, np.nan)
    x, y = ours - ours.mean(), theirs - theirs.mean()
    grow = n / (n - 1)  # a point lies this much further from the others' mean than from all's
    spread, together = (x * x).sum() - grow * x * x, (x * y).sum() - grow * x * y
    flat = spread <= 1e-12 * max(np.square(ours).sum(), 1e-300)
    slopes = np.where(flat, 0, together / np.where(flat, 1, spread))
    return grow * (slopes * x - y)


def noise_ceiling(people: np.ndarray) -> float:
    """The correlation expected of a perfect model, from (conditions, participants) with gaps.

    It is the root of the means' reliability: one minus the share of their variance that split
    halves of the participants show to be noise.
    """
    counts = np.isfinite(people).sum(axis=1)
    if len(people) < 3 or counts.min() < 2:
        return np.nan
    rng, means = np.random.default_rng(0), np.nanmean(people, axis=1)
    condition, who = np.nonzero(np.isfinite(people))
    values, sizes, noise = people[condition, who], counts // 2, []
    first, shares = spans(offsets_of(counts)[:-1], sizes), sizes / counts
    for _ in range(SPLITS):
        ranks = rng.permutation(people.shape[1]).argsort()
        half = np.argsort(condition * len(ranks) + ranks[who])[first]
        one = np.bincount(condition[half], values[half]) / sizes
        other = (means * counts - one * sizes) / (counts - sizes)
        noise.append(np.var((one - other) * np.sqrt(shares * (1 - shares))))
    return float(np.sqrt(max(0, 1 - np.mean(noise) / means.var()))) if means.var() else np.nan

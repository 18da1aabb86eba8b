"""One score for each item, and the choice of targets and foils."""

from abc import ABC
from dataclasses import replace
from typing import Literal

import numpy as np

from wuglab.corpus import Items, offsets_of
from wuglab.errors import WuglabError, hint, located
from wuglab.learners.base import Measure
from wuglab.tasks.base import (
    Opposed,
    Selection,
    Sitting,
    Stimuli,
    Task,
    at_positions,
    needs_outputs,
)
from wuglab.ties import FLOOR
from wuglab.wording import listing

SQUARED_ERROR = Measure("squared_error", "low", by_step=True)


class Scored(Task, ABC):
    """Settings of the tasks that score each item."""

    measure: Literal["own", "squared_error"] = "own"
    """The learner's own measure, such as surprisal, or the squared error of its output units."""
    positions: list[int] | None = None
    """Score only these positions: from 1, or back from the last token if negative. The one after
    an item's last token is its `end`."""
    region: str | None = None
    """Score only this named region. `positions` then count within it."""
    end: bool = True
    """Whether the end of an item is scored with its tokens. Items in a stream have no end."""
    per_token: bool = False
    """Average over the steps scored instead of summing, so that length does not count. A
    learner that scores whole items is not affected."""

    def check(self, abilities: frozenset[str], measure: Measure) -> None:
        if self.measure == "squared_error":
            needs_outputs(abilities)
        elif not measure.by_step and (
            self.positions or self.region or self.presentation != "separate"
        ):
            raise WuglabError(
                "the task scores tokens in context, and the learner only whole items."
            )

    def scale(self, measure: Measure) -> Measure:
        return SQUARED_ERROR if self.measure == "squared_error" else measure

    def scores(self, sitting: Sitting, items: Items) -> np.ndarray:
        if self.scale(sitting.measure).by_step:
            scores = self._summed(sitting, items)
        else:
            scores = sitting.score(items.corpus)
        sitting.infinite += int(np.isinf(scores).sum())
        sitting.diverged |= bool(np.isnan(scores).any())
        return scores

    def familiarity(self, sitting: Sitting, scores: np.ndarray) -> np.ndarray:
        """Scores, turned so that higher is more familiar."""
        return scores if self.scale(sitting.measure).familiar == "high" else -scores

    def floor(self, sitting: Sitting) -> float:
        """Scores closer than this tie, however small they are."""
        scale = self.scale(sitting.measure)
        return FLOOR if scale.by_step or scale.bits else 0

    def _summed(self, sitting: Sitting, items: Items) -> np.ndarray:
        heard, kept, layout = self.present(items)
        if self.measure == "squared_error":
            outputs, code = sitting.outputs(heard)
            errors = outputs.astype(float)
            errors[np.arange(len(errors))[:, None], code.active[heard.steps]] -= 1
            steps = np.square(errors).sum(axis=1)[kept]
        else:
            steps = sitting.score(heard)[kept]
        is_token = layout.steps != layout.vocabulary.edge
        if self.region:
            chosen = is_token.copy()
            chosen[is_token] = self._in_region(items)
        elif self.positions:
            chosen = at_positions(layout, self.positions, self.end)
        else:
            chosen = is_token | self.end
        owners = layout.owners[chosen]
        sums = np.bincount(owners, steps[chosen], len(items))
        return sums / np.bincount(owners, minlength=len(items)) if self.per_token else sums

    def _in_region(self, items: Items) -> np.ndarray:
        """Which of the items' tokens are scored."""
        name, corpus = self.region or "", items.corpus.unended
        if name not in items.regions:
            where = " in every set of items" * (len(self.sets) > 1)
            raise WuglabError(f"no region `{name}`{where}. {hint(name, items.regions)}")
        inside = items.regions[name].copy()
        lengths = np.bincount(corpus.owners[inside], minlength=len(items))
        if (self.positions or self.per_token) and not lengths.all():
            text = items.texts[np.flatnonzero(lengths == 0)].tolist()[0]
            raise WuglabError(f"the region `{name}` of `{text[:60]}` has no tokens to score.")
        if self.positions:
            regions = replace(
                corpus, ids=corpus.ids[inside], offsets=offsets_of(lengths), words=None
            )
            with located(f"region `{name}`"):
                inside[inside] = at_positions(regions, self.positions)
        return inside

    @property
    def score_phrase(self) -> str:
        name = "squared error" if self.measure == "squared_error" else "score"
        if self.positions:
            name += f" at position{'s' * (len(self.positions) > 1)} {listing(self.positions)}"
        if self.region:
            name += f" in the region {self.region}"
        if not (self.end or self.positions or self.region):
            name += " without the end"
        return name + " per token" * self.per_token


class Discrimination(Scored, ABC):
    """Settings of the tasks that set targets against foils."""

    target: str | Selection | None = None
    """A set of items, or a choice among `items` such as `{type = "word"}`. With `file`, a column
    (by default `target`, except that `endorsement` then reads single items)."""
    foil: str | Selection | None = None
    """Likewise for the foils."""

    @property
    def chance(self) -> float | None:
        return 0.5

    @property
    def sets(self) -> list[str]:
        named = [side for side in (self.target, self.foil) if isinstance(side, str)]
        return list(dict.fromkeys([*super().sets, *named]))

    def opposed(self, stimuli: Stimuli) -> Opposed | None:
        items = self.gather(stimuli)
        targets, foils = self.sides(items)
        return Opposed(items, targets, foils, paired=False) if len(foils) else None

    def sides(self, items: Items) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the targets, and of the foils."""
        rows = []
        for role, side in (("target", self.target), ("foil", self.foil)):
            if side is None and "role" not in items.conditions:
                raise WuglabError(f"say which items are the {role}s, with `{role}`.")
            if isinstance(side, str) and len(self.sets) == 1:
                raise WuglabError("`target` and `foil` must be two different sets of items.")
            wanted: Selection = {"set": side} if isinstance(side, str) else side or {"role": role}
            rows.append(np.flatnonzero(items.where(wanted)))
            if not len(rows[-1]):
                raise WuglabError(f"no item meets all of `{role}`.")
        if len(np.intersect1d(rows[0], rows[1])):
            raise WuglabError("some items are chosen both as target and as foil.")
        return rows[0], rows[1]

from typing import ClassVar, Literal

import numpy as np

from wuglab.corpus import Items
from wuglab.tasks.base import Responses, Sitting, Stimuli, Task, item_columns
from wuglab.tasks.scoring import Discrimination
from wuglab.ties import exceeds, rank_ranges


class Endorsement(Discrimination):
    """Say yes or no to each item, or rate it.

    With targets and foils, the value is the mean of the hit rate and the correct-rejection rate;
    without, the mean endorsement. Values by condition are always endorsements.
    """

    kind: ClassVar[str] = "endorsement"

    response: Literal["threshold", "rating"] = "threshold"
    """Endorse items more familiar than `threshold` (a tie counts half), or rate each from 0 to 1
    by its rank among the test items."""
    threshold: float | Literal["median"] = "median"
    """A score, or the median of the test items: a participant who says yes half of the time.
    Items that tie at the median share the places that are left."""

    @property
    def chance(self) -> float | None:
        return 0.5 if self.target else None

    @property
    def idle(self) -> set[str]:
        return {"threshold"} if self.response == "rating" else set()

    def sides(self, items: Items) -> tuple[np.ndarray, np.ndarray]:
        paired = "role" in items.conditions and "foil" in items.conditions["role"].levels
        if self.target or self.foil or paired:
            return super().sides(items)
        return np.arange(len(items)), np.arange(0)

    def given(self, stimuli: Stimuli) -> Task:
        implied = not self.target and self.opposed(stimuli)
        return self.model_copy(update={"target": {"role": "target"}}) if implied else self

    def respond(self, sitting: Sitting) -> Responses:
        items = self.gather(sitting.stimuli)
        scores = self.scores(sitting, items)
        familiarity = self.familiarity(sitting, scores)
        below, tied = rank_ranges(familiarity, self.floor(sitting))
        if self.response == "rating":
            yes = (below + tied / 2) / len(items)
        elif self.threshold == "median":
            yes = np.clip((below + tied - len(items) / 2) / tied, 0, 1)
        else:
            threshold = self.familiarity(sitting, np.array(self.threshold))
            yes = exceeds(familiarity, threshold, self.floor(sitting))
        if sitting.diverged:
            yes[:] = np.nan
        targets, foils = self.sides(items)
        right = yes.copy()
        right[foils] = 1 - yes[foils]
        value = (right[targets].mean() + right[foils].mean()) / 2 if len(foils) else yes.mean()
        trials = item_columns(items) | {"score": scores, "endorsed": yes, "value": right}
        return Responses(value, trials, self.by_condition(yes, items.conditions))

    def describe(self) -> str:
        bound = "the median" if self.threshold == "median" else self.threshold
        rule = f"endorsing items whose {self.score_phrase} was better than {bound}"
        if self.response == "rating":
            rule = f"rating each item by the rank of its {self.score_phrase}"
        return f"the {'proportion correct' if self.target else 'mean response'} when {rule}"

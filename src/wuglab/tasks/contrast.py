from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from wuglab.corpus import Items
from wuglab.errors import WuglabError
from wuglab.learners.base import Measure
from wuglab.tasks.base import Opposed, Responses, Selection, Sitting, Stimuli, item_columns
from wuglab.tasks.scoring import Scored
from wuglab.ties import ROUNDING, difference

Two = Field(min_length=2, max_length=2)


class Contrast(Scored):
    """The difference in surprisal between two conditions, within matched sets of items.

    The value is the mean difference or, with `between`, how much it differs between two groups of
    items. Scores on which high is familiar are negated, so a positive difference always means
    that the second level is preferred. An impossible item leaves the value undefined.
    """

    kind: ClassVar[str] = "contrast"

    difference: Annotated[
        dict[str, Annotated[list[str], Two]], Field(min_length=1, max_length=1)
    ] = {"role": ["foil", "target"]}
    """A condition and two of its levels: the first's surprisal minus the second's."""
    between: Annotated[list[Selection], Two] | None = None
    """Two choices of items, such as `{length = "long"}`: the first's mean minus the second's."""
    factor: float = 1.0
    """Multiplies the differences or, with `between`, only the headline."""

    @property
    def chance(self) -> float | None:
        return 0.0

    def sides(self, items: Items) -> tuple[np.ndarray, np.ndarray]:
        """Rows of the first level, and the row of the second level that matches each."""
        ((name, levels),) = self.difference.items()
        contrasted = items.condition(name)
        if items.sets is None:
            raise WuglabError(
                "the items are not in matched sets. Give them `match`, `foil` or a design."
            )
        # Within a set, sort both sides by the other conditions. Those with few levels lead, so
        # that a column of item names cannot put the sides out of step.
        others = [column for column in items.conditions.values() if column is not contrasted]
        others.sort(key=lambda column: -len(column.levels))
        order = np.lexsort([items.numbers, *(column.codes for column in others), items.sets])
        first, second = (order[items.where({name: level})[order]] for level in levels)
        sizes = np.bincount(items.sets)
        counts = [np.bincount(items.sets[side], minlength=len(sizes)) for side in (first, second)]
        faulty = np.flatnonzero(counts[0] != counts[1])
        if not len(faulty):  # a set that lacks items may pair what the full sets keep apart
            full = sizes[items.sets[first]] == sizes.max()
            for column in others:
                if not (differ := column.codes[first] != column.codes[second])[full].any():
                    faulty = np.append(faulty, items.sets[first][differ])
        if len(faulty):
            text = items.texts[np.flatnonzero(items.sets == faulty[0])].tolist()[0]
            raise WuglabError(
                f"in the matched set of `{text[:60]}`, not every `{levels[0]}` item has a "
                f"`{levels[1]}` item that is otherwise alike. Complete the set, or remove it."
            )
        presented = np.argsort(first)
        return first[presented], second[presented]

    def opposed(self, stimuli: Stimuli) -> Opposed | None:
        items = self.gather(stimuli)
        first, second = self.sides(items)
        return None if self.between else Opposed(items, second, first, paired=True)

    def respond(self, sitting: Sitting) -> Responses:
        items = self.gather(sitting.stimuli)
        first, second = self.sides(items)
        scores = self.scores(sitting, items)
        cost = -self.familiarity(sitting, scores)
        values = difference(cost[first], cost[second], self.floor(sitting))
        values[np.isinf(cost[first]) | np.isinf(cost[second])] = np.nan
        values *= 1 if self.between else self.factor
        contrasted = items.condition(next(iter(self.difference)))
        conditions = {n: c[first] for n, c in items.conditions.items() if c is not contrasted}
        trials = {
            name: column
            for name, column in item_columns(items, first).items()
            if name in conditions or name not in items.conditions
        } | {
            "second_text": items.texts[second],
            "score": scores[first],
            "second_score": scores[second],
            "value": values,
        }
        means = self.by_condition(values, conditions)
        if self.between is None:
            return Responses(values.mean(), trials, means)
        chosen = [items.where(selection)[first] for selection in self.between]
        groups = [values[among] for among in chosen]
        if not all(map(len, groups)):
            raise WuglabError("no item meets one of the choices in `between`.")
        effect = float(difference(groups[0].mean(), groups[1].mean()))
        # Copies of a row are one item.
        kinds = items.numbers[first] * len(items) + items.texts.codes[first]
        once = (values[among][np.unique(kinds[among], return_index=True)[1]] for among in chosen)
        return Responses(self.factor * effect, trials, means, _student(*once))

    def unit(self, measure: Measure) -> str:
        return self.scale(measure).name

    def describe(self) -> str:
        ((name, (first, second)),) = self.difference.items()
        phrase = (
            f"the {self.score_phrase} of {name} {first} minus that of {second} within matched sets"
        )
        if self.between:
            one, other = (", ".join(f"{v} {k}" for k, v in s.items()) for s in self.between)
            phrase += f", for items with {one} minus those with {other}"
        phrase += f", times {self.factor:g}" * (self.factor != 1)
        return phrase + ", and negated where a high score is familiar" * (self.measure == "own")


def _student(one: np.ndarray, other: np.ndarray) -> tuple[float, float]:
    """Student's unpaired t over items."""
    freedom = len(one) + len(other) - 2
    if freedom < 1:
        return np.nan, np.nan
    effect = float(difference(one.mean(), other.mean()))
    pooled = (one.var() * len(one) + other.var() * len(other)) / freedom
    error = np.sqrt(pooled * (1 / len(one) + 1 / len(other)))
    return 0.0 if abs(effect) < ROUNDING else float(effect / error), freedom

from typing import ClassVar, Literal

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from wuglab import limits
from wuglab.corpus import Labels, offsets_of
from wuglab.errors import WuglabError
from wuglab.tasks.base import Columns, Opposed, Responses, Script, Sitting, Stimuli, as_columns
from wuglab.tasks.scoring import Discrimination
from wuglab.ties import difference, exceeds


class ForcedChoice(Discrimination):
    """Two-alternative forced choice. The value is the share of pairs on which the target wins.

    Paired items keep their pairs; otherwise every target meets every foil. A tie counts half.
    """

    kind: ClassVar[str] = "forced_choice"

    response: Literal["best", "luce"] = "best"
    """Choose the more familiar item, or choose each in proportion to its strength (Luce, 1959):
    its probability, its score, or the reciprocal of its error."""
    sensitivity: PositiveFloat = 1.0
    """The power to which the Luce rule raises each strength."""

    same_length: bool = False
    """Pair a target only with foils of its own length."""
    pairs: PositiveInt | None = None
    """Draw this many of the pairs for each participant, repeating them only when all are used."""

    @property
    def uniform(self) -> bool:
        return super().uniform and self.pairs is None

    @property
    def idle(self) -> set[str]:
        return set() if self.response == "luce" else {"sensitivity"}

    def _pairs(self, stimuli: Stimuli) -> tuple[Opposed, np.ndarray]:
        """The pairs in the order presented, and each one's number among all that there are."""
        items = self.gather(stimuli)
        targets, foils = self.sides(items)
        sets = items.sets
        if sets is None or isinstance(self.target, str):  # two sets of items are not matched
            sets = np.zeros(len(items), int)
        if self.same_length:
            sets = sets * (items.corpus.lengths.max() + 1) + items.corpus.lengths
        rows = np.stack([*(column.codes for column in items.conditions.values()), items.numbers])
        targets = targets[np.lexsort(rows[:, targets])]
        foils = foils[np.lexsort((*rows[:, foils], sets[foils]))]
        first, stop = (np.searchsorted(sets[foils], sets[targets], s) for s in ("left", "right"))
        counts = stop - first
        limits.PAIRS.check(self.pairs or counts.sum(), "pairing targets with foils")
        if not counts.all():
            text = items.texts[targets[counts == 0]].tolist()[0]
            raise WuglabError(f"the target `{text}` has no foil to be paired with.")
        rng, starts = stimuli.rng("pairs", *self.sets), offsets_of(counts)
        total, wanted = starts[-1], self.pairs or starts[-1]
        order = rng.choice(total, wanted, False) if wanted < total else rng.permutation(total)
        order = np.resize(order, wanted)
        owners = np.searchsorted(starts, order, "right") - 1
        partners = first[owners] + order - starts[owners]
        # Copies of a row share its number, and so do the pairs that they make.
        new_target, new_foil = (np.diff(rows[:, s], prepend=-1).any(0) for s in (targets, foils))
        ranks = new_foil.cumsum()
        before = offsets_of((ranks[stop - 1] - ranks[first] + 1)[new_target])[
            new_target.cumsum() - 1
        ]
        numbers = (before - ranks[first])[owners] + ranks[partners] + 1
        return Opposed(items, targets[owners], foils[partners], paired=True), numbers

    def opposed(self, stimuli: Stimuli) -> Opposed:
        return self._pairs(stimuli)[0]

    def script(self, stimuli: Stimuli) -> Script:
        pairs, numbers = self._pairs(stimuli)
        items, targets, foils, _ = pairs
        columns = _columns(pairs, numbers, stimuli.turn)
        leads = columns["target_position"] == 1
        sides = {
            "first": np.where(leads, targets, foils),
            "second": np.where(leads, foils, targets),
        }
        texts: Columns = {name: items.texts[rows] for name, rows in sides.items()}
        return Script(texts | columns, {n: items.corpus.take(rows) for n, rows in sides.items()})

    def respond(self, sitting: Sitting) -> Responses:
        pairs, numbers = self._pairs(sitting.stimuli)
        items, targets, foils, _ = pairs
        scores = self.scores(sitting, items)
        if self.response == "best":
            familiarity = self.familiarity(sitting, scores)
            wins = exceeds(familiarity[targets], familiarity[foils], self.floor(sitting))
        else:
            logarithms = self.scale(sitting.measure).bits
            if not logarithms and (scores < 0).any():
                raise WuglabError(
                    'the Luce rule needs scores of 0 or more. Use `response = "best"`.'
                )
            bits = scores if logarithms else np.log2(scores)
            strength = self.familiarity(sitting, bits)
            odds = 2 ** (self.sensitivity * difference(strength[foils], strength[targets]))
            wins = 1 / (1 + odds)
        draws = sitting.stimuli.rng("responses", *self.sets).random(len(wins))
        trials = _columns(pairs, numbers, sitting.stimuli.turn) | {
            "target_score": scores[targets],
            "foil_score": scores[foils],
            "value": wins,
            "response": np.where(np.isnan(wins), np.nan, draws < wins),
        }
        return Responses(wins.mean(), trials, self.by_condition(wins, _conditions(pairs)))

    def describe(self) -> str:
        pairs = f"{self.pairs} " if self.pairs else ""
        alike = " between items of one length" * self.same_length
        if self.response == "luce":
            return (
                f"the probability of choosing the target in {pairs}two-alternative forced choices"
                f"{alike}, under the Luce choice rule (power {self.sensitivity:g}) "
                f"on the {self.score_phrase}"
            )
        return (
            f"the share of {pairs}two-alternative forced choices{alike} in which the target had "
            f"the better {self.score_phrase}, a tie counting half"
        )


def _conditions(pairs: Opposed) -> dict[str, Labels]:
    """The target's conditions, and the foil's where they differ."""
    conditions: dict[str, Labels] = {}
    for name, column in pairs.items.conditions.items():
        own, other = column[pairs.targets], column[pairs.foils]
        differ = own.codes != other.codes
        if not (name in ("role", "set") and differ.all() and len(column.levels) == 2):
            conditions |= {name: own} | ({f"foil_{name}": other} if differ.any() else {})
    return conditions


def _columns(pairs: Opposed, numbers: np.ndarray, turn: int) -> Columns:
    items, targets, foils, _ = pairs
    return {
        "item": numbers,
        "target": items.texts[targets],
        "foil": items.texts[foils],
        # Half of the targets come first, and each changes sides from one turn to the next.
        "target_position": (numbers.argsort(kind="stable").argsort() + turn) % 2 + 1,
        **as_columns(_conditions(pairs)),
    }

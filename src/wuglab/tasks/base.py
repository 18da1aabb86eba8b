"""What a task is: settings that present items to a model and record its responses."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, Protocol

import numpy as np
from pydantic import NonNegativeFloat

from wuglab import limits
from wuglab.columns import TRIALS
from wuglab.corpus import Code, Corpus, Items, Labels
from wuglab.corpus.items import find_condition
from wuglab.errors import WuglabError
from wuglab.learners.base import CarriesState, HasOutputs, Measure, Model, Predicts
from wuglab.settings import Settings
from wuglab.wording import listing

Columns = dict[str, np.ndarray | Labels]
Selection = dict[str, str | int | list[str | int]]


MOST_LEVELS = 20
MOST_LETTERS = 200
END = "</s>"
MANNERS = {
    "stream": "each set as its own stream",
    "interleaved": "all in one stream",
    "zero": "from a zero state",
}


class Stimuli(Protocol):
    """One participant's stimuli."""

    @property
    def turn(self) -> int:
        """How many earlier participants got the same counterbalanced version."""

    @property
    def exposure(self) -> Corpus: ...
    @property
    def pauses(self) -> list[int]: ...
    def rng(self, *purpose: str) -> np.random.Generator: ...
    def items(self, *names: str) -> Items: ...


@dataclass
class Sitting:
    """A trained model, about to be tested."""

    model: Model
    measure: Measure
    stimuli: Stimuli
    passes: float | None = None  # through the exposure, at a checkpoint
    infinite: int = 0  # items given an infinite score
    diverged: bool = False

    def score(self, items: Corpus) -> np.ndarray:
        scores = np.asarray(self.model.score(items), float)
        wanted, unit = (len(items.steps), "step") if self.measure.by_step else (len(items), "item")
        if scores.shape != (wanted,):
            raise WuglabError(
                f"`score` gave shape {scores.shape}, not one value for each of the "
                f"{wanted} {unit}s. See `items.steps` and the learner's `measure`."
            )
        return scores

    def outputs(self, items: Corpus) -> tuple[np.ndarray, Code]:
        """Output units for each step. Probabilities give the expected code of the next token."""
        code = items.vocabulary.code(items.stream)
        limits.OUTPUTS.check(len(items.steps) * max(code.units, len(code.active)), "this test")
        if isinstance(self.model, HasOutputs):
            return self.model.outputs(items)
        assert isinstance(self.model, Predicts)
        probabilities = self.model.predict(items)
        if items.vocabulary.features is None:
            return probabilities, code
        outputs = np.zeros((code.units, len(probabilities)))
        for units in code.active.T:
            np.add.at(outputs, units, probabilities.T)
        return outputs.T, code


class Responses(NamedTuple):
    value: float  # the headline
    trials: Columns
    conditions: Mapping[str, float] = {}
    item_test: tuple[float, float] = (np.nan, np.nan)  # t and its degrees of freedom


class Task(Settings, ABC):
    """Settings that every task has."""

    kind: ClassVar[str]

    items: str | list[str] | None = None
    """The set or sets of items. `"exposure"` is the training material itself. Instead of this
    key, a task may hold the keys of a set of items, such as `file`."""
    presentation: Literal["separate", "stream", "interleaved"] = "separate"
    """Each item on its own; each set shuffled into one stream; or all sets in the same stream."""
    state: Literal["trained", "zero"] = "trained"
    """For a learner that carries state, as `srn` does: start from its last in training, or from
    zero. The others always start afresh."""
    by: list[str] | None = None
    """Conditions to report values by, singly and crossed. By default, singly, every condition
    that has up to 20 levels."""
    checkpoints: list[NonNegativeFloat] = []
    """Also test after this many passes through the exposure, such as `[0.5, 1, 50]`. A learner
    that trains in batches stops at the nearest whole update."""
    learners: list[str] | None = None
    """The learners that sit this task. By default, all."""

    @abstractmethod
    def respond(self, sitting: Sitting) -> Responses:
        """Test one model."""

    @abstractmethod
    def describe(self) -> str:
        """What the headline value is, as a phrase for the methods paragraph."""

    def manner(self, name: str) -> str:
        """How the task called `name` is given, where that is not plain, to follow `describe`."""
        details = [f"items: {listing(self.sets)}"] * (self.sets != [name])
        details += [MANNERS[key] for key in (self.presentation, self.state) if key in MANNERS]
        return f" ({', '.join(details)})" if details else ""

    def check(self, abilities: frozenset[str], measure: Measure) -> None:
        """Refuse a learner that lacks what this task reads."""

    @property
    def chance(self) -> float | None:
        """The headline value of a learner that has learned nothing, if there is one."""
        return None

    def unit(self, measure: Measure) -> str:
        """What the headline value is measured in."""
        return "proportion"

    def familiar(self, measure: Measure) -> str:
        """Whether values by condition are low or high for familiar items."""
        return "high"

    @property
    def uniform(self) -> bool:
        """Whether the same items make the same test for everyone, whatever their order."""
        return self.presentation == "separate"

    @property
    def sets(self) -> list[str]:
        return [self.items] if isinstance(self.items, str) else self.items or []

    def gather(self, stimuli: Stimuli) -> Items:
        """The items, in the order presented."""
        if not self.sets:
            raise WuglabError("there are no items. Give `items`, or `file`.")
        items = stimuli.items(*self.sets)
        if len(self.sets) == 1 or self.presentation == "stream":
            return items
        return items.take(stimuli.rng("interleave", *self.sets).permutation(len(items)))

    def given(self, stimuli: Stimuli) -> "Task":
        """The same task, with what its items settle spelled out, to be described."""
        return self

    def opposed(self, stimuli: Stimuli) -> "Opposed | None":
        """The targets and foils, if the task has them."""
        return None

    def script(self, stimuli: Stimuli) -> "Script":
        """The trials, as a person would get them."""
        items = self.gather(stimuli)
        return Script(item_columns(items), {"text": items.corpus})

    def sit(
        self, model: Model, measure: Measure, stimuli: Stimuli, passes: float | None = None
    ) -> tuple[Responses, Sitting]:
        if self.state == "zero" and isinstance(model, CarriesState):
            model = model.blank()
        sitting = Sitting(model, measure, stimuli, passes)
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            return self.respond(sitting), sitting

    def present(self, items: Items) -> "Presented":
        corpus = items.corpus
        if self.presentation == "separate":
            return Presented(corpus, slice(None), corpus)
        streams = [corpus]
        if self.presentation == "stream" and len(self.sets) > 1:
            codes = items.conditions["set"].codes
            streams = [corpus.take(np.flatnonzero(codes == n)) for n in range(len(self.sets))]
        heard = Corpus.concatenate([stream.join() for stream in streams])
        return Presented(heard, heard.steps != corpus.vocabulary.edge, corpus.unended)

    def by_condition(
        self, values: np.ndarray, conditions: Mapping[str, Labels]
    ) -> dict[str, float]:
        """Mean values under labels such as `grammatical=yes, length=long`."""
        if self.by is None:
            groups = [[n] for n, c in conditions.items() if len(c.levels) <= MOST_LEVELS]
        else:
            conditions = {name: find_condition(conditions, name) for name in self.by}
            groups = [[name] for name in self.by] + [self.by] * (len(self.by) > 1)
        means = {}
        for names in groups:
            columns = [conditions[name] for name in names]
            shape = [len(column.levels) for column in columns]
            cells = np.ravel_multi_index([column.codes for column in columns], shape)
            present, cell = np.unique(cells, return_inverse=True)
            for code, mean in zip(
                present, np.bincount(cell, values) / np.bincount(cell), strict=True
            ):
                levels = zip(names, columns, np.unravel_index(code, shape), strict=True)
                means[", ".join(f"{n}={c.levels[k]}" for n, c, k in levels)] = float(mean)
        return means


class Opposed(NamedTuple):
    items: Items
    targets: np.ndarray  # rows
    foils: np.ndarray
    paired: bool  # each target goes with one foil; otherwise every target with every foil


class Script(NamedTuple):
    columns: Columns
    played: dict[str, Corpus]  # the tokens of the columns that are presented


class Presented(NamedTuple):
    heard: Corpus  # what the model is given
    kept: np.ndarray | slice  # which of its steps belong to an item
    layout: Corpus  # the items, with exactly those steps


def as_columns(conditions: Mapping[str, Labels]) -> Columns:
    """A condition that has the name of a trial's own column is prefixed."""
    return {f"item_{n}" if n.lower() in TRIALS else n: c for n, c in conditions.items()}


def item_columns(items: Items, rows: np.ndarray | None = None) -> Columns:
    rows = np.arange(len(items)) if rows is None else rows
    conditions = {name: column[rows] for name, column in items.conditions.items()}
    return {"item": items.numbers[rows], "text": items.texts[rows], **as_columns(conditions)}


def token_columns(items: Items, layout: Corpus, steps: np.ndarray) -> Columns:
    """For a trial at each of `steps`. Each repeats its item's text, so a long one is cut."""
    rows, texts = layout.owners[steps], items.texts
    cut = Labels.of(t if len(t) <= MOST_LETTERS else f"{t[:MOST_LETTERS]}…" for t in texts.levels)
    return item_columns(items, rows) | {
        "text": cut[texts.codes[rows]],
        "position": layout.positions[steps] + 1,
        "token": Labels((*layout.vocabulary.tokens, END), layout.steps[steps]),
    }


def at_positions(layout: Corpus, positions: Sequence[int], end: bool = True) -> np.ndarray:
    """Which steps lie at `positions`: from 1, or back from the last token if negative."""
    chosen = np.zeros(len(layout.steps), bool)
    for position in positions:
        places = np.full(len(layout), position - 1) if position > 0 else layout.lengths + position
        ends = end and not layout.stream  # then the place after the last token is a step too
        missing = (places < 0) | (places >= layout.lengths + ends) | (position == 0)
        if missing.any():
            text = layout.take(np.flatnonzero(missing)[:1]).texts()[0]
            raise WuglabError(f"the item `{text}` has no position {position}.")
        chosen[layout.step_offsets[:-1] + places] = True
    return chosen


def needs_outputs(abilities: frozenset[str]) -> None:
    if not abilities & {"outputs", "predict"}:
        raise WuglabError(
            "the task reads predictions of the next token, and the learner makes none."
        )

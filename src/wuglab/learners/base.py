"""What a learner is: settings that start a model, which can `learn` and `score`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from wuglab.corpus import Code, Corpus, Vocabulary
from wuglab.errors import WuglabError
from wuglab.settings import Settings

if TYPE_CHECKING:
    from wuglab.grammar.process import Process


class Measure(NamedTuple):
    """What a learner's scores mean."""

    name: str
    familiar: Literal["low", "high"]  # which end of the scale a well-learned item lies at
    by_step: bool = False  # one score for each step, to be summed; otherwise one for each item
    bits: bool = False  # the score is a logarithm to base 2


SURPRISAL = Measure("surprisal_bits", "low", by_step=True, bits=True)


@dataclass(frozen=True)
class World:
    """What a learner knows before it hears anything."""

    vocabulary: Vocabulary
    stream: bool
    process: "Callable[[], Process] | None" = None  # builds the true source; None for a file


class Cost(NamedTuple):
    """A rough forecast for one participant on one core."""

    seconds: float
    bytes: float
    once: float = 0  # seconds to load its libraries and compile, whatever the participants


class Model(Protocol):
    def learn(self, exposure: Corpus) -> None:
        """Do all of the training. Called once."""

    def score(self, items: Corpus) -> np.ndarray:
        """One float for each of `items.steps`, or for each item, as the measure says.

        Scoring never changes the model, and no item's score depends on the other items.
        An impossible step has infinite surprisal, and a diverged model gives NaN.
        """


@runtime_checkable
class Predicts(Protocol):
    def predict(self, items: Corpus) -> np.ndarray:
        """(steps, outcomes): the distribution from which each step is predicted."""


@runtime_checkable
class HasOutputs(Protocol):
    def outputs(self, items: Corpus) -> tuple[np.ndarray, Code]:
        """(steps, units): the output units that predict each step, and the code they use."""


@runtime_checkable
class HasStates(Protocol):
    def states(self, items: Corpus) -> np.ndarray:
        """(tokens, units): the hidden state just after each token."""


@runtime_checkable
class Segments(Protocol):
    def segment(self, items: Corpus) -> np.ndarray:
        """(tokens,) bool: whether a word begins at each token. True at each item's first."""


@runtime_checkable
class Pauses(Protocol):
    def learn_until(self, exposure: Corpus, epochs: float) -> None:
        """Train on until `epochs` passes are done, or training ends. `learn` does the rest."""


@runtime_checkable
class CarriesState(Protocol):
    def blank(self) -> Model:
        """The same weights, with items starting from a zero state instead of training's last."""


class Learner(Settings, ABC):
    """A kind of learner. Its fields are its settings, and its docstring is its reference page."""

    kind: ClassVar[str]
    phrase: ClassVar[str] = ""  # what it is, for the methods paragraph
    abilities: ClassVar[frozenset[str]] = frozenset()  # of predict, outputs, states and segment
    reads_grammar: ClassVar[bool] = False  # it knows the language, and learns nothing
    deterministic: ClassVar[bool] = False  # it draws no random numbers

    @property
    def measure(self) -> Measure:
        return SURPRISAL

    @abstractmethod
    def start(self, world: World, rng: np.random.Generator) -> Model:
        """An untrained model, which draws only from `rng`."""

    def check(self, world: World, exposure: Corpus) -> None:
        """Raise a `WuglabError` if this learner cannot take part. Called before any training."""

    def check_test(self, world: World, exposure: Corpus, steps: int) -> None:
        """Raise a `WuglabError` if it cannot score an item of this many steps."""

    def cut_short(self, passes: float) -> Self:
        """For a model without `learn_until`: the same learner, with at most so many `epochs`."""
        if not isinstance(epochs := vars(self).get("epochs"), int) or passes >= epochs:
            return self
        if passes > 1 and passes % 1:
            raise WuglabError(f"stopping after {passes:g} passes needs `learn_until`.")
        return self.model_copy(update={"epochs": max(1, int(passes))})

    def state_size(self, world: World) -> int:
        """Units in a hidden state, if that is known."""
        return 0

    def cost(self, world: World, exposure: Corpus) -> Cost | None:
        """What training will take, if that is known."""
        return None

    def device(self) -> str:
        """The kind of device that trains this learner in this process: "cpu" or "gpu"."""
        return "cpu"

    def needs_worker(self) -> bool:
        """Whether this process would give other numbers than a fresh one."""
        return False

    def learn_together(self, models: Sequence[Model], exposures: Sequence[Corpus]) -> None:
        """Train several participants' models. A learner on a GPU batches them."""
        for model, exposure in zip(models, exposures, strict=True):
            model.learn(exposure)

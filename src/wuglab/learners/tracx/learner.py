"""The settings of TRACX."""

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt

from wuglab import limits
from wuglab.corpus import Corpus
from wuglab.learners.base import Cost, Learner, Measure, Model, World


class Tracx(Learner):
    """TRACX (French, Addyman & Mareschal, 2011): an autoencoder that recognises chunks.

    For N token types it has 2N inputs, N hidden units and 2N outputs, with tanh units and ±1
    codes. The right half of the input is the current token. The left half is the last hidden
    state if the last input was recognised, and otherwise the last token. An item is folded from
    left to right, and its score is the last error: the largest difference of output from input.
    It segments before each token that it does not recognise as continuing a chunk.
    """

    kind = "tracx"
    phrase = "TRACX (French, Addyman & Mareschal, 2011)"
    abilities = frozenset({"segment", "states"})

    criterion: NonNegativeFloat = 0.4
    """The error below which an input is recognised as a chunk."""
    rate: NonNegativeFloat = 0.04
    """The learning rate."""
    reinforcement: float = Field(default=0.25, ge=0, le=1)
    """The probability of learning when the left half is a hidden state."""
    offset: NonNegativeFloat = 0.1
    """Fahlman's offset, added to each derivative."""
    initial_range: NonNegativeFloat = 0.5
    """Weights start uniform within ± this."""
    epochs: PositiveInt = 1
    """Passes through the exposure."""
    sequence_passes: PositiveInt = 6
    """Passes over each sequence before the next, as its authors made. A stream gets one."""

    @property
    def measure(self) -> Measure:
        return Measure("recognition_error", "low")

    def check(self, world: World, exposure: Corpus) -> None:
        limits.WEIGHTS.check(4 * len(world.vocabulary) ** 2, "TRACX on this vocabulary")

    def state_size(self, world: World) -> int:
        return len(world.vocabulary)

    def cost(self, world: World, exposure: Corpus) -> Cost:
        steps = len(exposure.ids) * self.epochs * (1 if world.stream else self.sequence_passes)
        weights = 4 * len(world.vocabulary) ** 2
        return Cost(steps * (2e-7 + 2e-10 * weights), 12 * weights + 30 * steps / self.epochs)

    def start(self, world: World, rng: np.random.Generator) -> Model:
        from wuglab.learners.tracx.model import TracxModel

        return TracxModel(self, len(world.vocabulary), rng)

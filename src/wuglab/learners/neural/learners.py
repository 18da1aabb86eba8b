"""The settings of the neural language models."""

import sys
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from wuglab import limits
from wuglab.corpus import Corpus
from wuglab.errors import WuglabError
from wuglab.learners.base import Cost, Learner, Model, World


class Neural(Learner):
    """What the neural language models share: their sizes, their training and their scoring."""

    abilities = frozenset({"predict", "states"})
    squares: ClassVar[int]  # hidden × hidden matrices in a layer

    context: PositiveInt | Literal["unlimited"] = "unlimited"
    """Tokens of memory. With a number, each token is predicted from a zero state and exactly that
    many tokens, in training and test alike. The start of a sequence counts as one."""
    hidden: PositiveInt = 32
    """Units in each layer, and in each token's embedding."""
    layers: int = Field(default=1, ge=1, le=24)
    """Layers."""
    dropout: float = Field(default=0.0, ge=0, lt=1)
    """The share of units dropped in training, from the embeddings and each layer's output."""
    optimizer: Literal["adam", "sgd"] = "adam"
    """The rule that changes the weights."""
    rate: NonNegativeFloat = 0.01
    """The learning rate at the start."""
    schedule: Literal["constant", "linear"] = "constant"
    """Keep the rate, or lower it evenly to 0 by the end of training."""
    clip: PositiveFloat = 1.0
    """The gradient's norm is cut down to this."""
    batch: PositiveInt = 8
    """Windows in each update or, with unlimited context, sequences."""
    span: int = Field(default=32, ge=2, le=1024)
    """With unlimited context, a stream is trained on in pieces of this many tokens."""
    epochs: PositiveInt = 20
    """The most passes through the exposure, which is shuffled anew for each."""
    updates: PositiveInt | None = None
    """The most updates in all."""
    held_out: float = Field(default=0.0, ge=0, le=0.5)
    """The share of the exposure kept back and scored after each pass. The best weights are kept."""
    anneal: float = Field(default=4.0, ge=1)
    """The rate is divided by this after a pass that does not improve the held-out score."""
    patience: PositiveInt = 2
    """Training stops after this many such passes in a row."""

    @property
    def idle(self) -> set[str]:
        idle = set() if self.held_out else {"held_out", "anneal", "patience"}
        return idle if self.context == "unlimited" else idle | {"span"}

    def _weights(self, world: World) -> int:
        return self.hidden * (self.layers * self.squares * self.hidden + 2 * len(world.vocabulary))

    def check(self, world: World, exposure: Corpus) -> None:
        limits.WEIGHTS.check(self._weights(world), "this network", "Use fewer units.")
        longest = 0 if exposure.stream else int(exposure.lengths.max())
        fix = "Set a shorter `context`, or present the exposure as a `stream`."
        limits.CONTEXT.check(
            longest if self.context == "unlimited" else self.context, "the context", fix
        )
        if self.held_out and not exposure.stream and len(exposure) < 2:
            raise WuglabError("there is only one sequence, so none can be held out.")

    def state_size(self, world: World) -> int:
        return self.hidden

    def cost(self, world: World, exposure: Corpus) -> Cost:
        steps, width = len(exposure.steps) * self.epochs, 1
        if self.context != "unlimited":
            steps, width = min(steps, (self.updates or steps) * self.batch), self.context
        weights = self._weights(world)
        return Cost(0.1 + steps * (width * (2e-6 + 5e-11 * weights)), 3e8 + 40 * weights, 5)

    def device(self) -> str:
        if find_spec("jax_plugins") is None:  # JAX finds a GPU only through a plug-in
            return "cpu"
        from wuglab.learners.neural.backend import jax

        return "gpu" if jax.default_backend() == "gpu" else "cpu"

    def needs_worker(self) -> bool:
        """If the user's own code loaded JAX first, it may add up in several threads."""
        backend = sys.modules.get("wuglab.learners.neural.backend")
        return backend.SHARED if backend else "jax" in sys.modules

    def start(self, world: World, rng: np.random.Generator) -> Model:
        from wuglab.learners.neural.model import NeuralModel

        return NeuralModel(self, world, rng)

    def learn_together(self, models: Sequence[Any], exposures: Sequence[Corpus]) -> None:
        from wuglab.learners.neural.training import train

        train([model.pupil(exposure) for model, exposure in zip(models, exposures, strict=True)])


class Lstm(Neural):
    """A long short-term memory network (Hochreiter & Schmidhuber, 1997) that predicts the next
    token. Its equations and initial weights are those of PyTorch's `LSTM`."""

    kind = "lstm"
    phrase = "an LSTM language model"
    squares = 8


class Gru(Neural):
    """A network of gated recurrent units (Cho et al., 2014) that predicts the next token. Its
    equations and initial weights are those of PyTorch's `GRU`."""

    kind = "gru"
    phrase = "a GRU language model"
    squares = 6


class Transformer(Neural):
    """A causal transformer (Vaswani et al., 2017) that predicts the next token, with sinusoidal
    positions, normalisation before each block, and a ReLU layer four times as wide."""

    kind = "transformer"
    phrase = "a causal transformer language model"
    squares = 12

    heads: PositiveInt = 2
    """Attention heads. They must divide `hidden`."""

    @model_validator(mode="after")
    def _heads_divide(self) -> "Transformer":
        if self.hidden % self.heads:
            raise WuglabError(f"{self.heads} `heads` do not divide {self.hidden} `hidden` units.")
        return self

    def check_test(self, world: World, exposure: Corpus, steps: int) -> None:
        if self.context == "unlimited":
            limits.CONTEXT.check(steps - 1, "an item", "Give the transformer a `context`.")

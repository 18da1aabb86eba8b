"""A corpus as rows for a network: windows, or whole sequences."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wuglab.corpus import Corpus

PADDING = -1


def rounded(length: int) -> int:
    """The next of a few lengths, so that few need compiling."""
    return max(4, 1 << (int(length) - 1).bit_length())


@dataclass(frozen=True, eq=False)
class Examples:
    """With a `context`, a row is the window before one step; without, it is a sequence."""

    corpus: Corpus
    context: int | None

    def __len__(self) -> int:
        return len(self.corpus.steps) if self.context else len(self.corpus)

    @cached_property
    def times(self) -> list[int]:
        """The lengths to which batches are padded, so that one long sequence slows only its own."""
        if self.context:
            return [self.context]
        lengths = np.diff(self.corpus.step_offsets)
        least = min(lengths.max(), max(16, np.median(lengths)))  # each length needs compiling
        return sorted(set(map(rounded, np.unique(np.maximum(lengths, np.ceil(least))))))

    def inputs(self, steps: np.ndarray, back: np.ndarray | int) -> np.ndarray:
        """The symbol `back` places before each step: a token, the start or padding."""
        corpus = self.corpus
        positions = corpus.positions[steps]
        edge = PADDING if corpus.stream else corpus.vocabulary.edge
        before = np.where(back == positions + 1, edge, PADDING)
        return np.where(back <= positions, corpus.steps.take(steps - back, mode="clip"), before)

    def rows(self, rows: np.ndarray, time: int) -> tuple[np.ndarray, np.ndarray]:
        """Inputs and targets, (…, time, batch), for `rows` of (…, batch). Row −1 is empty."""
        corpus, rows = self.corpus, rows[..., None, :]
        if self.context:
            inputs = self.inputs(rows, np.arange(time, 0, -1)[:, None])
            steps, real = rows, rows >= 0
        else:
            steps = corpus.step_offsets[rows] + np.arange(time)[:, None]
            real = (steps < corpus.step_offsets[rows + 1]) & (rows >= 0)
            steps = steps * real
            inputs = self.inputs(steps, 1)
        return inputs.astype(np.int32), np.where(real, corpus.steps[steps], PADDING).astype(
            np.int32
        )


def in_pieces(stream: Corpus, span: int) -> Corpus:
    cuts = np.flatnonzero(stream.positions % span == 0)
    return replace(stream, offsets=np.append(cuts, len(stream.ids)), words=None)


def split(exposure: Corpus, share: float, rng: np.random.Generator) -> tuple[Corpus, Corpus | None]:
    """What is trained on, and what is held out: some sequences, or the tail of a stream."""
    if not share or len(exposure.ids if exposure.stream else exposure) < 2:
        return exposure, None
    if exposure.stream:
        cut = len(exposure.ids) - max(1, round(share * len(exposure.ids)))
        halves = replace(exposure, offsets=np.array([0, cut, len(exposure.ids)]), words=None)
        return halves.take([0]), halves.take([1])
    order, held = rng.permutation(len(exposure)), max(1, round(share * len(exposure)))
    return exposure.take(order[held:]), exposure.take(order[:held])

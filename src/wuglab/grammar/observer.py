"""The true probability of each token given what is remembered, computed by word class."""

import numpy as np

from wuglab import limits
from wuglab.corpus import Corpus, Vocabulary, offsets_of, spans
from wuglab.corpus.corpus import distinct_runs
from wuglab.grammar.chain import Chain
from wuglab.grammar.chart import Chart
from wuglab.grammar.process import Process
from wuglab.grammar.source import source_of

BATCH = 8_000_000  # floats held at once


class Observer:
    """Tokens that are the same evidence about the classes form a *group*.

    A *forecast* is a distribution over the word class that comes next.
    """

    def __init__(self, process: Process, vocabulary: Vocabulary) -> None:
        source = source_of(process, vocabulary)
        self.stream = process.stream
        self.engine = Chain.of(source) or Chart(source)
        ids, chances = map(np.concatenate, zip(*source.classes, strict=True))
        count, size = len(source.classes), vocabulary.edge + 1
        classes = np.repeat(np.arange(count), [len(words.ids) for words in source.classes])
        # P(token | class) = masses[token] × likelihoods[groups[token], class]
        self.masses = np.bincount(ids, chances, size)
        shares = chances / self.masses[ids]
        # One generic projection tells apart all tokens whose shares differ.
        keys = np.bincount(
            ids, shares * (1 + np.random.default_rng(0).random(count))[classes], size
        )
        distinct, self.groups = np.unique(keys, return_inverse=True)
        self.gap = len(distinct)  # the group of a token that is known only to have occurred
        self.likelihoods = np.zeros((self.gap + 1, count))
        self.likelihoods[self.groups[ids], classes] = shares
        self.likelihoods[self.gap, :-1] = 1

    def check(self, tokens: int, context: int | None) -> None:
        """Refuse to predict from `tokens` at a time, or from the `context` that is kept of them."""
        if isinstance(self.engine, Chart):
            heard = tokens if context is None else min(tokens, context)
            limits.CHART.check(heard, "an item", "Use shorter items, or limit `context`.")

    def distinct(self, items: Corpus) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The items' steps as groups, without repeats: those, their offsets, each step's place."""
        groups, offsets, which = deduplicate(self.groups[items.steps], items.step_offsets)
        return groups, offsets, spans(offsets[which], np.diff(items.step_offsets))

    def chances(self, forecasts: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Each step's probability, before multiplying by its token's mass."""
        return np.einsum("sk,sk->s", forecasts, self.likelihoods[groups])

    def surprisals(self, items: Corpus, context: int | None) -> np.ndarray:
        """In bits, for each step."""
        groups, offsets, places = self.distinct(items)
        chances = self.chances(self.forecast(groups, offsets, context), groups)
        return bits(chances[places] * self.masses[items.steps])

    def forecast(
        self, groups: np.ndarray, offsets: np.ndarray, context: int | None, skip: float = 0.0
    ) -> np.ndarray:
        """(steps, classes): each step's forecast from its longest possible context.

        A context holds at most `context` tokens, and is *anchored* if it holds the start too.
        Any number of unheard tokens may lie around those heard, at a weight of `skip` each.
        """
        self.check(np.diff(offsets).max(initial=0) - 1, context)
        forecasts = np.zeros((len(groups), self.likelihoods.shape[1]))
        earliest = np.full(len(groups), len(groups))  # where the context of each forecast begins
        window = len(groups) + 1 if context is None else min(context, len(groups)) + 1

        def read(begins: np.ndarray, ends: np.ndarray, anchored: bool) -> np.ndarray:
            """Forecast from each begin for as long as that is possible, and say how far it was."""
            stops, reach = np.minimum(ends, begins + window - anchored), begins.copy()
            load = np.cumsum(self.engine.floats(stops - begins)) // BATCH
            for rows in np.split(np.arange(len(begins)), np.flatnonzero(np.diff(load)) + 1):
                reading = self.engine.read(len(rows), anchored, skip)
                weights = next(reading)
                while True:
                    steps, origins = reach[rows], begins[rows] - anchored
                    totals = weights.sum(axis=1)
                    weights = weights / totals[:, None]
                    better = origins < earliest[steps]
                    forecasts[steps[better]] = weights[better]
                    earliest[steps[better]] = origins[better]
                    reach[rows] += 1
                    heard = self.likelihoods[groups[steps]]
                    chances = np.einsum("rk,rk->r", weights, heard)
                    going = np.flatnonzero((chances > 0) & (steps + 1 < stops[rows]))
                    if not len(going):
                        break
                    rows = rows[going]
                    # Rescaling keeps the weights near 1, however long the item.
                    weights = reading.send((going, heard[going] / (chances * totals)[going, None]))
            return reach

        # A later begin reaches at least as far, and is needed only if it reaches further: bisect.
        filled = np.flatnonzero(np.diff(offsets))
        low, high = offsets[filled], offsets[filled + 1]
        if not len(filled):
            return forecasts
        anchored = not self.stream and context != 0
        # A column: an interval of begins, how far its two bounds reach, and its item's end.
        intervals = np.array([low - anchored, high, read(low, high, anchored), high, high])
        while True:
            low, high, near, far, _ = intervals
            intervals = intervals[:, (high - low > 1) & (near < far)]
            if not intervals.size:
                return forecasts
            low, high, near, far, ends = intervals
            middle = (low + high) // 2
            reach = read(middle, ends, False)
            intervals = np.hstack(
                [[low, middle, near, reach, ends], [middle, high, reach, far, ends]]
            )


def deduplicate(values: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, ...]:
    """The distinct runs of `values`, their offsets, and which of them each run is."""
    first, which = distinct_runs(values, offsets)
    lengths = np.diff(offsets)[first]
    return values[spans(offsets[first], lengths)], offsets_of(lengths), which


def bits(probabilities: np.ndarray) -> np.ndarray:
    """Surprisal: infinite for the impossible, and never below 0 through rounding."""
    with np.errstate(divide="ignore"):
        return np.abs(np.log2(np.minimum(probabilities, 1)))

"""Counts of every n-gram up to some order, as a trie in sorted arrays."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wuglab.corpus.corpus import Corpus


def tally(keys: np.ndarray, bound: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct keys in order, each key's place among them, and their counts.

    This is `np.unique` for keys in [0, bound), several times faster.
    """
    if bound <= len(keys):
        counts = np.bincount(keys, minlength=bound)
        distinct = np.flatnonzero(counts > 0)
        ranks = np.empty(bound, np.int32)
        ranks[distinct] = np.arange(len(distinct))
        return distinct, ranks.take(keys), counts[distinct]
    bits = len(keys).bit_length()
    if bound.bit_length() + bits < 64:  # sorting values is several times faster than argsort
        ordered = keys << bits
        ordered |= np.arange(len(keys))
        ordered.sort()
        order = ordered & ((1 << bits) - 1)
        ordered >>= bits
    else:
        order = np.argsort(keys)
        ordered = keys[order]
    new = np.ones(len(keys) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=new[1:-1])
    places = np.empty(len(keys), np.int32)
    places[order] = np.cumsum(new[:-1], dtype=np.int32) - 1
    return ordered[new[:-1]], places, np.diff(np.flatnonzero(new))


@dataclass
class Order:
    """The n-grams of one length. A node's key is its context's node × `base` + its last token.

    One node past the last stands for every n-gram never seen, and its counts are 0.
    """

    base: int
    keys: np.ndarray
    counts: np.ndarray
    left: np.ndarray | None = None  # distinct tokens seen just before each n-gram
    unseen: int = 0  # nodes with no count: among unigrams, every token has a node

    def find(self, contexts: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        wanted = contexts * np.int64(self.base) + tokens
        distinct, places, _ = tally(wanted.ravel(), int(wanted.max(initial=0)) + 1)
        nodes = np.searchsorted(self.keys, distinct)
        if len(self.keys):
            nodes[self.keys.take(nodes, mode="clip") != distinct] = len(self.keys)
        return nodes.take(places).reshape(wanted.shape)

    def followers(self, contexts: np.ndarray) -> list[np.ndarray]:
        """For each context: how many types followed it, and their sums of `counts` and `left`."""
        distinct, places, _ = tally(contexts.astype(np.int64), int(contexts.max(initial=0)) + 1)
        first, stop = (np.searchsorted(self.keys, (distinct + n) * self.base) for n in (0, 1))
        found = [stop - first - self.unseen]
        for counts in [self.counts] if self.left is None else [self.counts, self.left]:
            running = np.cumsum(counts, dtype=np.int32)
            found.append(running[stop] - counts[stop] - (running[first] - counts[first]))
        return [column.take(places) for column in found]


class Ngrams:
    """Outside a stream, an n-gram may begin with a sequence's start and finish with its end."""

    def __init__(self, corpus: Corpus, longest: int, left: bool = False) -> None:
        self.base, self.stream = len(corpus.vocabulary) + 1, corpus.stream
        self.orders = [
            Order(
                self.base, np.arange(self.base), np.bincount(corpus.steps, minlength=self.base + 1)
            )
        ]
        self.orders[0].unseen = int((self.orders[0].counts[:-1] == 0).sum())
        nodes = corpus.steps
        while len(self.orders) < longest and len(self.orders[-1].keys):
            shorter, suffixes = self.orders[-1], nodes
            keys = self._contexts(corpus, nodes, len(self.orders)) * np.int64(self.base)
            keys += corpus.steps
            keys, nodes, counts = tally(keys, (len(shorter.keys) + 1) * self.base)
            size = int(np.searchsorted(keys, len(shorter.keys) * self.base))
            np.minimum(nodes, size, out=nodes)  # those that overrun the start
            counts = np.append(counts[:size].astype(np.int32), np.int32(0))
            self.orders.append(Order(self.base, keys[:size], counts))
            if left:
                suffix = np.empty(size + 1, suffixes.dtype)
                suffix[nodes] = suffixes
                extensions = np.bincount(suffix[:-1], minlength=len(shorter.counts))
                shorter.left = np.maximum(extensions, shorter.counts > 0).astype(np.int32)

    def _contexts(self, corpus: Corpus, nodes: np.ndarray, length: int) -> np.ndarray:
        """The node of the `length` symbols before each step, given those that end at each."""
        contexts = np.empty(len(nodes) + 1, np.int32)
        contexts[1:] = nodes
        start = length == 1 and not self.stream
        contexts[corpus.step_offsets] = (
            self.base - 1 if start else len(self.orders[length - 1].keys)
        )
        return contexts[:-1]

    def walk(self, items: Corpus) -> Iterator[tuple[Order, np.ndarray, np.ndarray]]:
        """From unigrams up: each order, and for every step its context's node and its own."""
        nodes = items.steps
        yield self.orders[0], np.zeros(len(nodes), np.int32), nodes
        for length, order in enumerate(self.orders[1:], 1):
            contexts = self._contexts(items, nodes, length)
            nodes = order.find(contexts, items.steps)
            yield order, contexts, nodes

    def frequencies(self, items: Corpus) -> list[np.ndarray]:
        """From unigrams up: how often the n-gram that ends at each step was seen."""
        return [order.counts[nodes] for order, _, nodes in self.walk(items)]


def window_counts(exposure: Corpus, items: Corpus, context: int) -> np.ndarray:
    """How often each step of `items` was seen after as much of `context` as it has."""
    frequencies = Ngrams(exposure, context + 1).frequencies(items)
    lengths = np.minimum(items.positions + (not items.stream), min(context, len(frequencies) - 1))
    counts = np.zeros(len(lengths), np.int64)
    for length, seen in enumerate(frequencies):
        counts[lengths == length] = seen[lengths == length]
    return counts

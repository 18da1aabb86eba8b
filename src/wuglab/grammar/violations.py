"""Telling grammatical strings from others, and making foils that are not."""

from collections.abc import Iterator, Sequence
from itertools import filterfalse
from typing import Literal

import numpy as np

from wuglab.corpus import Corpus, offsets_of
from wuglab.errors import WuglabError
from wuglab.grammar.grammar import Grammar
from wuglab.grammar.recogniser import Recogniser

Violation = Literal["substitute", "swap", "delete", "insert", "shuffle"]
SHUFFLES = 1_000  # orders tried for one target


def accepts(grammar: Grammar, items: Corpus) -> np.ndarray:
    """Whether the grammar can make each item."""
    return np.fromiter(map(Recogniser(grammar, items.vocabulary).accepts, items), bool, len(items))


def foils(
    grammars: Sequence[Grammar],
    targets: Corpus,
    violation: Violation,
    rng: np.random.Generator,
    position: int | None = None,
) -> Corpus:
    """For each target, at random, a neighbour that none of `grammars` can make.

    `position` counts from 1, or back from -1: the token that is replaced or deleted, the first
    of two that are swapped (the second, counting back), or the place that a new token takes.
    """
    if position == 0 or (position is not None and violation == "shuffle"):
        raise WuglabError("`position` counts from 1 or back from -1, and a shuffle takes none.")
    recognisers = [Recogniser(grammar, targets.vocabulary) for grammar in grammars]

    def grammatical(string: np.ndarray) -> bool:
        return any(recogniser.accepts(string) for recogniser in recognisers)

    kinds = np.unique([r.kinds for r in recognisers], axis=1, return_inverse=True)[1].ravel()
    index = targets.vocabulary.index
    spoken = dict.fromkeys(token for grammar in grammars for token in grammar.tokens)
    tokens = np.array([index[token] for token in spoken if token in index], np.int32)
    tokens = tokens[np.argsort(kinds[tokens], kind="stable")]
    alike = np.split(tokens, np.flatnonzero(np.diff(kinds[tokens])) + 1)
    found = []
    for number, target in enumerate(targets):
        neighbours = _neighbours(target, violation, position, alike, rng)
        if (foil := next(filterfalse(grammatical, neighbours), None)) is None:
            where = "" if position is None else f" at position {position}"
            raise WuglabError(
                f"no `{violation}`{where} makes `{targets.take([number]).texts()[0][:80]}` "
                "ungrammatical. Choose another violation or position."
            )
        found.append(foil)
    ids, offsets = np.concatenate([targets.ids[:0], *found]), offsets_of(list(map(len, found)))
    return Corpus(targets.vocabulary, ids, offsets, targets.stream)


def _neighbours(
    target: np.ndarray,
    violation: Violation,
    position: int | None,
    alike: list[np.ndarray],
    rng: np.random.Generator,
) -> Iterator[np.ndarray]:
    """Changed copies in random order. Tokens that are `alike` are tried through one of them."""
    if violation == "shuffle":
        orders = (rng.permutation(target) for _ in range(SHUFFLES))
        yield from (order for order in orders if not np.array_equal(order, target))
        return
    width = {"insert": 0, "swap": 2}.get(violation, 1)
    places = np.arange(len(target) + 1 - width)
    if position is not None:
        places = places[places == (position - 1 if position > 0 else len(places) + position)]
    adds = violation in ("substitute", "insert")
    sizes = [len(tokens) for tokens in alike] if adds else [1]
    # Exponential clocks order the edits as if every single token had been shuffled.
    clocks = rng.exponential(size=(len(places), len(sizes))) / sizes
    for edit in np.argsort(clocks, axis=None):
        place, tokens = places[edit // len(sizes)], alike[edit % len(sizes)]
        old = target[place : place + width]
        new = tokens[[rng.integers(len(tokens))]] if adds else old[::-1] if width == 2 else old[:0]
        foil = np.concatenate([target[:place], new, target[place + width :]])
        if len(foil) and not np.array_equal(old, new):
            yield foil

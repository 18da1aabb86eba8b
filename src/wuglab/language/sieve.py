"""Drawing items that are short enough, unheard and distinct: more are drawn than are kept."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from wuglab.corpus import Corpus, Items, Vocabulary, spans
from wuglab.errors import WuglabError
from wuglab.grammar.generate import sample, strings
from wuglab.grammar.grammar import Grammar
from wuglab.language.notation import Alternative
from wuglab.language.rules import Rules


@dataclass(frozen=True)
class Sieve:
    distinct: bool
    max_length: int | None
    banned: set[bytes]

    def _passes(self, corpus: Corpus) -> np.ndarray:
        passes = corpus.lengths <= (self.max_length or np.inf)
        if self.banned:
            passes &= ~np.fromiter(map(self.banned.__contains__, corpus.keys()), bool, len(corpus))
        return passes

    def passing(self, items: Items) -> Items:
        """Those that qualify. A matched set stays or goes as a whole."""
        passes = self._passes(items.corpus)
        if items.sets is not None:
            passes = ~np.isin(items.sets, items.sets[~passes])
        return items if passes.all() else items.take(np.flatnonzero(passes))

    def _kept(self, drawn: Corpus, each: int = 1, sets: int = 1) -> np.ndarray:
        """Which draws qualify. A draw is `each` sequences, which make `sets` sets in any order."""
        rows = np.arange(len(drawn) // each)
        if self.distinct:
            rows, kinds = drawn.join(each // sets).types()
            if sets > 1:
                ordered = np.sort(kinds.reshape(-1, sets))
                rows = np.sort(np.unique(ordered, axis=0, return_index=True)[1])
        return rows[~np.isin(rows, np.flatnonzero(~self._passes(drawn)) // each)]

    def admits(self, grammar: Grammar, vocabulary: Vocabulary, rng: np.random.Generator) -> bool:
        """Whether any string qualifies, in a large sample or among those that can be listed."""
        if not (self.max_length or self.banned):
            return True
        if self._passes(sample(grammar, max(_sizes(1)), vocabulary, rng)).any():
            return True
        with suppress(WuglabError):
            return bool(self._passes(strings(grammar, vocabulary, self.max_length)[0]).any())
        return False

    def sample(
        self, grammar: Grammar, count: int, vocabulary: Vocabulary, rng: np.random.Generator
    ) -> Corpus:
        for size in _sizes(count):
            drawn = sample(grammar, size, vocabulary, rng)
            if len(rows := self._kept(drawn)) >= count:
                break
        if len(rows) < count:  # rare strings may be left
            with suppress(WuglabError), np.errstate(all="ignore"):  # if they can be listed
                listed, chances = strings(grammar, vocabulary, self.max_length)
                if not self.distinct and (passes := self._passes(listed) * chances).any():
                    return listed.take(rng.choice(len(listed), count, p=passes / passes.sum()))
                if len(self._kept(listed)) > len(rows):
                    order = np.argsort(rng.exponential(size=len(listed)) / chances)
                    drawn = Corpus.concatenate([drawn, listed.take(order)])
                    rows = self._kept(drawn)
        return drawn.take(_cycled(rows, count))

    def matched(
        self, rules: Rules, versions: Sequence[Alternative], count: int, rng: np.random.Generator
    ) -> Items:
        if not (self.distinct or self.max_length or self.banned):
            return rules.matched(versions, count, rng)
        each = len(versions)
        for size in _sizes(count):
            drawn = rules.matched(versions, size, rng)
            rows = self._kept(drawn.corpus, each, sets=drawn.numbers[each - 1])
            barren = size - rows.max(initial=0)  # draws since the last that qualified
            if len(rows) >= count or barren > max(size // 2, 1000):
                break
        kept = drawn.take(spans(each * _cycled(rows, count), np.full(count, each)))
        numbers = drawn.numbers[: len(kept)]
        return replace(kept, numbers=numbers, sets=numbers - 1)


def _sizes(count: int) -> tuple[int, int]:
    return 2 * count + 20, 10 * count + 400


def _cycled(rows: np.ndarray, count: int) -> np.ndarray:
    if not len(rows):
        raise WuglabError("no string qualifies. Loosen `unheard` or `max_length`.")
    return np.resize(rows, count)

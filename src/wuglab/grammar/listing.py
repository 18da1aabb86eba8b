"""Every string of a grammar, built up by length."""

from collections import Counter, defaultdict
from itertools import accumulate
from math import inf

import numpy as np

from wuglab import limits
from wuglab.corpus import Corpus, Vocabulary, offsets_of
from wuglab.errors import WuglabError
from wuglab.grammar.equations import Component, jacobian, partition, shortest, star
from wuglab.grammar.grammar import Grammar

# By length, each string's probability. A string is four big-endian bytes a token, so it sorts.
Strings = dict[int, dict[bytes, float]]
FEWER = "Set a lower maximum length, or draw a sample."


def strings(
    grammar: Grammar, vocabulary: Vocabulary, max_length: int | None = None
) -> tuple[Corpus, np.ndarray]:
    """Every distinct string of up to `max_length` tokens, shortest first, and its probability."""
    if max_length is None and not grammar.finite:
        raise WuglabError("the language is infinite. Set a maximum length, or draw a sample.")
    if max_length is not None and not grammar.finite:
        limits.SEQUENCE.check(max_length, "The maximum length")
    found = _Lister(grammar, inf if max_length is None else max_length).made[0]
    listed = [entry for length in sorted(found) for entry in sorted(found[length].items())]
    ids = np.array([vocabulary.index[token] for token in grammar.tokens], np.int32)
    tokens = ids[np.frombuffer(b"".join(string for string, _ in listed), ">u4")]
    offsets = offsets_of([len(string) // 4 for string, _ in listed])
    return Corpus(vocabulary, tokens, offsets), np.array([p for _, p in listed])


class _Lister:
    """Makes only what some listed string contains, so a part that is too large proves the whole."""

    def __init__(self, grammar: Grammar, max_length: float) -> None:
        self.table = grammar.table
        self.room = _room(grammar, max_length)
        self.empty = partition(grammar.table, grammar.order, 0.0)
        self.made: dict[int, Strings] = {
            symbol: {0: {b"": p}} if p else {} for symbol, p in enumerate(self.empty)
        }
        for k, (ids, probabilities) in enumerate(grammar.classes):
            words = [token.to_bytes(4) for token in ids.tolist()]
            self.made[~k] = {1: dict(zip(words, probabilities.tolist(), strict=True))}
        # Sets of lengths are bit masks.
        self.lengths = {symbol: sum(1 << n for n in made) for symbol, made in self.made.items()}
        self.counts: Counter[int] = Counter()
        self.tokens = 0  # held for all non-terminals together
        for component in grammar.order:
            (self._recursive if component.recursive else self._plain)(component)

    def _plain(self, component: Component) -> None:
        [left] = component.members
        longest = int(max(0, min(self.room[left], self._longest(left))))
        for length, made in self._expand(left, (2 << longest) - 2).items():
            self._keep(left, length, made)

    def _recursive(self, component: Component) -> None:
        members = component.members
        # A member can pass on another's string whole, through unit rules or empty neighbours.
        passes = star(jacobian(self.table, members, self.empty, 0.0))
        length = 1
        while any(length <= min(self.room[left], self._longest(left)) for left in members):
            fitting = [(at, left) for at, left in enumerate(members) if length <= self.room[left]]
            own = {at: self._expand(left, 1 << length).get(length, {}) for at, left in fitting}
            for at, left in fitting:
                made: dict[bytes, float] = {}
                for other in np.flatnonzero(passes[at]).tolist():
                    _add(made, {b"": float(passes[at, other])}, own.get(other, {}))
                self._keep(left, length, made)
            length += 1

    def _longest(self, left: int) -> int:
        """The most tokens that `left` can make from what is listed so far."""
        return max(
            sum(max(self.lengths[s].bit_length() - 1, 0) for s in right)
            for right, _ in self.table[left]
        )

    def _keep(self, left: int, length: int, made: dict[bytes, float]) -> None:
        if made:
            limits.SEQUENCE.check(length, "The longest string", FEWER)
            self.counts[left] += len(made)
            self.tokens += len(made) * length
            _check(self.counts[left], self.tokens)
            self.made[left][length] = made
            self.lengths[left] |= 1 << length

    def _expand(self, left: int, wanted: int) -> Strings:
        """The strings of the wanted lengths that `left` can make from what is listed so far."""
        whole: Strings = defaultdict(dict)
        for right, probability in self.table[left]:
            # After each symbol, the lengths from which the rest of the rule reaches a wanted one.
            useful = list(accumulate(reversed(right[1:]), self._before, initial=wanted))[::-1]
            heads: Strings = {0: {b"": probability}}
            for at, symbol in enumerate(right):
                longer: Strings = whole if at == len(right) - 1 else defaultdict(dict)
                for done, head in heads.items():
                    for more in _members(self.lengths[symbol] & (useful[at] >> done)):
                        _add(longer[done + more], head, self.made[symbol][more])
                heads = longer
            _check(sum(map(len, whole.values())))
        return whole

    def _before(self, wanted: int, symbol: int) -> int:
        lengths = 0
        for length in self.made[symbol]:
            lengths |= wanted >> length
        return lengths


def _members(mask: int) -> list[int]:
    members = []
    while mask:
        members.append(mask.bit_length() - 1)
        mask ^= 1 << members[-1]
    return members


def _check(count: float, tokens: float = 0) -> None:
    limits.STRINGS.check(count, "The list of strings", FEWER)
    limits.TOKENS.check(tokens, "The list of strings", FEWER)


def _add(total: dict[bytes, float], heads: dict[bytes, float], tails: dict[bytes, float]) -> None:
    """Add every head joined to every tail. Each side has one length, so the joins all differ."""
    count = len(heads) * len(tails)
    _check(count, count and count * len(next(iter(heads)) + next(iter(tails))) // 4)
    for head, p in heads.items():
        for tail, q in tails.items():
            string = head + tail
            total[string] = total.get(string, 0.0) + p * q
    _check(len(total))


def _room(grammar: Grammar, max_length: float) -> list[float]:
    """The most tokens that each non-terminal can supply to a string of `max_length`."""
    least = shortest(grammar.table, grammar.order)
    room = [max_length] + [-inf] * (len(least) - 1)
    for members, recursive in reversed(grammar.order):
        changed = True
        while changed:
            changed = False
            for left in members:
                for right, _ in grammar.table[left]:
                    spare = room[left] - sum(least[s] if s >= 0 else 1 for s in right)
                    for s in right:
                        if s >= 0 and spare + least[s] > room[s]:
                            room[s], changed = spare + least[s], recursive
    return room

"""Whether a grammar can make a string, by Earley's algorithm."""

from collections import defaultdict

import numpy as np

from wuglab.corpus import Vocabulary
from wuglab.grammar.equations import shortest
from wuglab.grammar.grammar import Grammar

State = tuple[int, tuple[int, ...], int]  # a rule's left side, what it still needs, where it began
GOAL = -1


class Recogniser:
    """Tokens in the same word classes are of one *kind*, and a string of kinds is parsed once."""

    def __init__(self, grammar: Grammar, vocabulary: Vocabulary) -> None:
        classes: dict[str, list[int]] = defaultdict(list)
        for number, words in enumerate(grammar.classes):
            for token in words.ids.tolist():
                classes[grammar.tokens[token]].append(~number)
        kinds: dict[frozenset[int], int] = {}
        self.kinds = np.array(
            [kinds.setdefault(frozenset(classes[token]), len(kinds)) for token in vocabulary.tokens]
        )
        self.classes = list(kinds)
        self.optional = [not least for least in shortest(grammar.table, grammar.order)]
        # By left side and first word class, or 0 for rules that begin with none.
        self.rules: dict[tuple[int, int], list[tuple[int, ...]]] = defaultdict(list)
        for left, productions in enumerate(grammar.table):
            for right, _ in productions:
                self.rules[left, min((*right[:1], 0))].append(right)
        self._known: dict[bytes, bool] = {}

    def accepts(self, ids: np.ndarray) -> bool:
        kinds = self.kinds[ids]
        if (key := kinds.tobytes()) not in self._known:
            self._known[key] = self._parse([self.classes[kind] for kind in kinds.tolist()])
        return self._known[key]

    def _parse(self, tokens: list[frozenset[int]]) -> bool:
        agenda: list[State] = [(GOAL, (0,), 0)]
        waiting: list[dict[int, list[State]]] = []  # at each place: what follows each non-terminal
        for here, heard in enumerate([*tokens, frozenset()]):
            waiting.append({})
            seen: set[State] = set()
            scanned = []
            while agenda:
                if (state := agenda.pop()) in seen:
                    continue
                seen.add(state)
                left, rest, origin = state
                if not rest:
                    agenda += waiting[origin].get(left, ())
                    continue
                symbol, advanced = rest[0], (left, rest[1:], origin)
                if symbol in heard:
                    scanned.append(advanced)
                elif symbol >= 0:
                    if symbol not in waiting[here]:
                        for first in (0, *heard):
                            agenda += [
                                (symbol, r, here) for r in self.rules.get((symbol, first), ())
                            ]
                    waiting[here].setdefault(symbol, []).append(advanced)
                    if self.optional[symbol]:  # Aycock and Horspool (2002)
                        agenda.append(advanced)
            agenda = scanned
        return (GOAL, (), 0) in seen

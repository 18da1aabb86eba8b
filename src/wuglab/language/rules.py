"""One participant's language: rules with their classes filled, compiled to grammars."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod

import numpy as np

from wuglab import limits
from wuglab.corpus import Corpus, Items, Labels, Vocabulary, offsets_of
from wuglab.errors import WuglabError, hint
from wuglab.grammar.generate import sample, strings
from wuglab.grammar.grammar import Grammar, Lexical, Rule
from wuglab.language.classes import Member
from wuglab.language.notation import PARTS, Alternative, Element

START = "(start)"


@dataclass(frozen=True, eq=False)
class Rules:
    vocabulary: Vocabulary
    rules: Mapping[str, Sequence[Alternative]]
    classes: Mapping[str, Sequence[Member]]
    weights: Mapping[str, np.ndarray]  # of each class's members
    max_depth: int | None = None
    nesting: Sequence[str] = ()
    _grammars: dict[tuple[Alternative, ...], Grammar] = field(default_factory=dict)

    def check(self, alternatives: Sequence[Alternative]) -> None:
        """Refuse unknown symbols and tokens, and indices that cannot be followed."""
        for alternative in alternatives:
            for element in alternative.elements:
                name, index = element.name, element.index or ""
                if element.kind == "slot":
                    raise WuglabError(f"`<{name}>` stands for a condition, so only in a design.")
                if element.kind == "token":
                    if name not in self.vocabulary.index:
                        raise WuglabError(
                            f"the language has no token `{name}`. "
                            f"{hint(name, self.vocabulary.tokens)} If it is meant to be new, "
                            "declare it in `language.novel`."
                        )
                elif name not in self.classes and name not in self.rules:
                    raise WuglabError(
                        f"`{name}` is no class or rule. {hint(name, [*self.classes, *self.rules])} "
                        f"A token with a capital needs quotes: '{name}'."
                    )
                elif name in self.rules and (element.part or index.isdecimal()):
                    raise WuglabError(
                        f"`{name}` is a rule, so it has no numbered members or "
                        "parts. A weight needs a space before it."
                    )
                elif index.isdecimal() and not 1 <= int(index) <= len(self.classes[name]):
                    raise WuglabError(f"`{name}` has no member {index}.")
            self._indices([alternative])

    def _indices(self, alternatives: Sequence[Alternative]) -> dict[str, np.ndarray]:
        """Each index that picks from classes, with the weights of those that have any."""
        indices: dict[str, np.ndarray] = {}
        for element in (e for alternative in alternatives for e in alternative.elements):
            if element.name in self.classes and element.index and not element.index.isdecimal():
                weights = self.weights[element.name]
                if len(indices.setdefault(element.index, weights)) != len(weights):
                    raise WuglabError(
                        f"index `{element.index}` pairs classes of different sizes: "
                        f"`{element.name}` has {len(weights)}, not {len(indices[element.index])}."
                    )
                if weights[0] != weights[-1]:
                    earlier = indices[element.index]
                    if earlier[0] != earlier[-1] and not np.array_equal(earlier, weights):
                        raise WuglabError(
                            f"index `{element.index}` pairs classes whose `zipf` differs."
                        )
                    indices[element.index] = weights
        for pair in (pair for alternative in alternatives for pair in alternative.unequal):
            for index in pair:
                if index not in indices:
                    raise WuglabError(f"`{index}` must differ, but it is the index of no class.")
            if pair[0] == pair[1] or max(len(indices[index]) for index in pair) < 2:
                raise WuglabError(f"`{pair[0]}` and `{pair[1]}` cannot differ.")
        return indices

    def grammar(self, alternatives: Sequence[Alternative], depth: int = 0) -> Grammar:
        """The context-free grammar of a rule: each choice of a shared index becomes a rule."""
        limits.NESTING.check(depth, "copying a rule that contains its own copy")
        key = tuple(alternatives)
        if key not in self._grammars:
            compiled: list[Rule] = []
            names = [START]
            for name in names:
                for rule in self._compile(name, key, depth):
                    compiled.append(rule)
                    names += {s: 0 for s in rule.right if isinstance(s, str) and s not in names}
                limits.RULES.check(len(compiled), "the language")
            nesting = [name for name in self.nesting if name in names]
            max_depth = None if self.nesting and not nesting else self.max_depth
            self._grammars[key] = Grammar(compiled, START, max_depth, nesting)
        return self._grammars[key]

    def _compile(self, name: str, start: Sequence[Alternative], depth: int) -> Iterator[Rule]:
        if name in self.classes:
            members, weights = self.classes[name], self.weights[name].tolist()
            if all(len(member) == 1 for member in members):
                yield Rule(name, (Lexical(tuple(token for (token,) in members), tuple(weights)),))
            else:
                yield from (Rule(name, _spell(m), w) for m, w in zip(members, weights, strict=True))
            return
        for alternative in start if name == START else self.rules[name]:
            bound = list(self._bindings(alternative, depth))
            total = sum(weight for _, weight in bound)
            if not total:
                raise WuglabError(f"no choice of indices meets `where` in `{alternative.text}`.")
            for right, weight in bound:
                yield Rule(name, right, alternative.weight * weight / total)

    def _bindings(
        self, alternative: Alternative, depth: int
    ) -> Iterator[tuple[tuple[str | Lexical, ...], float]]:
        elements = self._indexed(alternative)
        uses = Counter(self._variable(e) for e in elements if e.index and not e.index.isdecimal())
        uses.update(index for pair in alternative.unequal for index in pair)
        uses.update(self._variable(e) for e in elements if e.part)
        odds = self._indices([replace(alternative, elements=elements)])
        words = dict(self.classes)
        for element in elements:
            variable = self._variable(element)
            if element.name in self.rules and uses[variable] > 1 and variable not in odds:
                grammar = self.grammar([Alternative((Element("symbol", element.name),))], depth + 1)
                listed, odds[variable] = strings(grammar, self.vocabulary)
                words[element.name] = [tuple(text.split()) for text in listed.texts()]
        shared = [variable for variable in odds if uses[variable] > 1]
        limits.RULES.check(prod(len(odds[v]) for v in shared), "following the shared indices")
        for choice in product(*(range(len(odds[variable])) for variable in shared)):
            picks = dict(zip(shared, choice, strict=True))
            if any(picks[one] == picks[other] for one, other in alternative.unequal):
                continue
            right: list[str | Lexical] = []
            for element in elements:
                index = element.index or ""
                pick = int(index) - 1 if index.isdecimal() else picks.get(self._variable(element))
                if element.kind == "token":
                    right += _spell((element.name,))
                elif pick is None:
                    right.append(element.name)
                else:
                    right += _spell(words[element.name][pick][PARTS[element.part]])
            yield tuple(right), prod(odds[variable][pick] for variable, pick in picks.items())

    def _variable(self, element: Element) -> str:
        """Classes share an index; a rule's index only repeats that rule's own expansion."""
        return (
            f"{element.name}[{element.index}]"
            if element.name in self.rules
            else element.index or ""
        )

    @staticmethod
    def _indexed(alternative: Alternative) -> tuple[Element, ...]:
        """Taking a part of a member means picking it, so give that pick an index of its own."""
        return tuple(
            replace(element, index=f"#{place}") if element.part and not element.index else element
            for place, element in enumerate(alternative.elements)
        )

    def chooses(self, versions: Sequence[Alternative]) -> bool:
        """Whether one matched set can differ from another."""
        return any(
            element.name in self.rules
            or (len(self.classes[element.name]) > 1 and not (element.index or "").isdecimal())
            for version in versions
            for element in version.elements
            if element.kind == "symbol"
        )

    def matched(
        self, versions: Sequence[Alternative], count: int, rng: np.random.Generator
    ) -> Items:
        """`count` matched sets, each with one item for every alternative."""
        limits.TOKENS.check(count * sum(len(v.elements) for v in versions), "the design")
        picks = self._picks(versions, count, rng)
        pool: list[Corpus] = []
        rows: dict[tuple[object, ...], np.ndarray] = {}  # an element's row of the pool, in each set
        columns: list[np.ndarray] = []
        for element in (element for version in versions for element in version.elements):
            fresh = element.kind == "symbol" and not element.index
            key = (
                element.kind,
                element.name,
                len(columns) if fresh else element.index,
                element.part,
            )
            if key not in rows:
                rows[key] = np.arange(count) + count * len(pool)
                pool.append(self._pieces(element, picks, count, rng))
            columns.append(rows[key])
        pieces = Corpus.concatenate(pool).take(np.stack(columns, axis=1).ravel())
        sizes = np.tile([len(version.elements) for version in versions], count)
        inside = [element.regions for version in versions for element in version.elements]
        which = np.tile(np.arange(len(versions)), count)
        # A swap repeats the combinations of conditions: each round is a matched set of its own.
        combinations = len({tuple(version.conditions.values()) for version in versions})
        sets = np.arange(len(which)) // combinations
        return Items(
            replace(pieces, offsets=pieces.offsets[offsets_of(sizes)]),
            sets + 1,
            {
                name: Labels.of(version.conditions[name] for version in versions)[which]
                for name in versions[0].conditions
            },
            {
                name: np.repeat(np.tile([name in names for names in inside], count), pieces.lengths)
                for name in dict.fromkeys(name for names in inside for name in names)
            },
            sets,
        )

    def _picks(
        self, versions: Sequence[Alternative], count: int, rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        odds = self._indices(versions)
        unequal = {pair for version in versions for pair in version.unequal}
        picks = {index: np.zeros(count, np.int64) for index in odds}
        redraw = np.ones(count, bool)
        for _ in range(1000):
            for index, weights in odds.items():
                picks[index][redraw] = rng.choice(len(weights), redraw.sum(), p=weights)
            redraw[:] = False
            for one, other in unequal:
                redraw |= picks[one] == picks[other]
            if not redraw.any():
                return picks
        raise WuglabError("no choice of indices makes them all differ. Enlarge the classes.")

    def _pieces(
        self,
        element: Element,
        picks: Mapping[str, np.ndarray],
        count: int,
        rng: np.random.Generator,
    ) -> Corpus:
        """The string that an element is in each matched set."""
        if element.kind == "token":
            return Corpus.of([[element.name]], self.vocabulary).take(np.zeros(count))
        if element.name in self.rules:
            grammar = self.grammar([Alternative((Element("symbol", element.name),))])
            return sample(grammar, count, self.vocabulary, rng)
        members = self.classes[element.name]
        if not element.index:
            pick = rng.choice(len(members), count, p=self.weights[element.name])
        elif element.index.isdecimal():
            pick = np.full(count, int(element.index) - 1)
        else:
            pick = picks[element.index]
        used, pick = np.unique(pick, return_inverse=True)
        words = [members[number][PARTS[element.part]] for number in used.tolist()]
        return Corpus.of(words, self.vocabulary).take(pick)


def _spell(member: Member) -> tuple[Lexical, ...]:
    return tuple(Lexical((token,)) for token in member)

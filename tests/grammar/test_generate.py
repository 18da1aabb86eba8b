from collections import Counter
from contextlib import suppress
from itertools import product

import numpy as np
import pytest

from wuglab.corpus import Corpus, Vocabulary
from wuglab.errors import WuglabError
from wuglab.grammar.generate import accepts, foils, sample, strings
from wuglab.grammar.grammar import Grammar, Lexical, Rule
from wuglab.grammar.notation import parse_grammar

NESTED = parse_grammar("S -> 'a' S 'b' [1] | 'c' [2] | [1]")
FRAMES = parse_grammar("S -> 'pe' X 'ru' | 'vo' X 'ji'\nX -> 'wa' | 'ke'")


def rng():
    return np.random.default_rng(0)


def test_a_sample_follows_the_probabilities():
    counts = Counter(sample(NESTED, 400_000, Vocabulary(("z", "c", "b", "a")), rng()).texts())
    assert counts.total() == 400_000
    for text, p in {
        "": 1 / 4,
        "c": 1 / 2,
        "a b": 1 / 16,
        "a c b": 1 / 8,
        "a a b b": 1 / 64,
    }.items():
        assert counts[text] / 400_000 == pytest.approx(p, abs=0.003)


def test_strings_come_shortest_first():
    listed, probabilities = strings(NESTED, Vocabulary(("c", "b", "a")), 3)
    assert listed.texts() == ["", "c", "a b", "a c b"]
    assert probabilities == pytest.approx([1 / 4, 1 / 2, 1 / 16, 1 / 8])


def test_a_unit_cycle_leaves_a_language_finite():
    grammar = parse_grammar("S -> T | 'a'\nT -> S | 'b' 'b'")
    listed, probabilities = strings(grammar, Vocabulary(grammar.tokens))
    assert listed.texts() == ["a", "b b"]
    assert probabilities == pytest.approx([2 / 3, 1 / 3])


def test_limits():
    words = Lexical(tuple(map(str, range(2000))))
    grammar = Grammar([Rule("S", (words,) * 3), Rule("S", (words,))], "S")
    vocabulary = Vocabulary(grammar.tokens)
    assert len(strings(grammar, vocabulary, 2)[0]) == 2000
    with pytest.raises(WuglabError, match="1,000,000 strings"):
        strings(grammar, vocabulary)
    with pytest.raises(WuglabError, match="50,000,000 tokens"):
        sample(grammar, 10**9, vocabulary, rng())
    with pytest.raises(WuglabError, match="infinite"):
        strings(NESTED, Vocabulary(NESTED.tokens))


def test_accepts():
    items = Corpus.of(["", "a a b b", "a b b", "a", "a z b", "b a"], stream=True)
    assert accepts(NESTED, items).tolist() == [True, True, False, False, False, False]


def test_accepts_just_what_a_random_grammar_lists():
    draws, vocabulary, tried = rng(), Vocabulary(("a", "b")), 0
    everything = Corpus.of([s for n in range(6) for s in product("ab", repeat=n)], vocabulary)
    symbols = ["S", "T", "U", Lexical(("a",)), Lexical(("b",)), Lexical(("a", "b"))]
    for _ in range(150):  # with empty rules, cycles, and recursion of every kind
        rights = [[symbols[n] for n in draws.integers(6, size=draws.integers(4))] for _ in range(8)]
        rules = [Rule("STU"[n % 3], tuple(r), 0.2 ** len(r)) for n, r in enumerate(rights)]
        with suppress(WuglabError):
            grammar = Grammar(rules, "S")
            listed = set(strings(grammar, vocabulary, 5)[0].texts())
            assert accepts(grammar, everything).tolist() == [
                t in listed for t in everything.texts()
            ]
            tried += 1
    assert tried > 60


def test_accepts_under_an_automaton_of_thousands_of_states():
    arcs = [f"{n} {t} {(n + k) % 1500}" for n in range(1500) for t, k in (("a", 1), ("b", 7))]
    grammar = parse_grammar("\n".join(["start 0", "end 20", *arcs]))
    items = Corpus.of(["a " * 20, "b " * 2 + "a " * 6, "b " * 3])
    assert accepts(grammar, items).tolist() == [True, True, False]


def test_accepts_sentences_listed_one_by_one():
    rules = [Rule("S", (Lexical((f"a{n}",)), Lexical((f"b{n}",)))) for n in range(3000)]
    assert accepts(Grammar(rules, "S"), Corpus.of(["a1 b1", "a1 b2"])).tolist() == [True, False]


@pytest.mark.parametrize(
    ("violation", "position", "expected"),
    [
        ("substitute", 2, {"pe pe ru", "pe ru ru", "pe vo ru", "pe ji ru"}),
        ("swap", None, {"wa pe ru", "pe ru wa"}),
        ("swap", -1, {"pe ru wa"}),
        ("delete", 1, {"wa ru"}),
        ("insert", -1, {f"pe wa ru {token}" for token in FRAMES.tokens}),
        ("shuffle", None, {"pe ru wa", "wa pe ru", "wa ru pe", "ru pe wa", "ru wa pe"}),
    ],
)
def test_foils(violation, position, expected):
    targets = Corpus.of(["pe wa ru"] * 100, Vocabulary(FRAMES.tokens))
    made = foils([FRAMES], targets, violation, rng(), position).texts()
    assert len(made) == 100
    assert set(made) == expected


def test_a_target_without_a_foil():
    grammar = parse_grammar("S -> X X\nX -> 'a' | 'b'")
    with pytest.raises(WuglabError, match="no `swap` makes `a b` ungrammatical"):
        foils([grammar], Corpus.of(["a b"]), "swap", rng())

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wuglab.errors import WuglabError
from wuglab.grammar.generate import strings

CLASSES = {"A": "a1 a2", "B": "b1 b2", "X": "x", "Word": ["p q r", "s t"]}
SYLLABLES = {"consonant": "b d g p t k r l", "vowel": "a e i o u"}


@pytest.fixture
def language(draw):
    """Every string of a rule, with its probability."""

    def language(rule, **rules):
        drawn = draw(
            language={"classes": CLASSES, "rules": {"S": rule} | rules}, exposure={"count": 5}
        )
        listed, probabilities = strings(drawn.dialect.grammar(None), drawn.materials.vocabulary)
        return dict(zip(listed.texts(), probabilities, strict=True))

    return language


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("A[i] X B[i]", {"a1 x b1": 0.5, "a2 x b2": 0.5}),
        ("A[i] B[j] where i != j", {"a1 b2": 0.5, "a2 b1": 0.5}),
        ("A[i] B[j] where i != j [1] | X [3]", {"a1 b2": 0.125, "a2 b1": 0.125, "x": 0.75}),
        ("A[2] X{2} 'Kim' -ed", {"a2 x x Kim -ed": 1}),
        ("last(Word[i]) but_last(Word[j]) where i != j", {"r s": 0.5, "t p q": 0.5}),
        ("first(Word) [1] | but_first(Word[1]) [2]", {"p": 1 / 6, "s": 1 / 6, "q r": 2 / 3}),
        ("y [1e-05] | z [3e-05]", {"y": 0.25, "z": 0.75}),
    ],
)
def test_rules_mean_what_they_say(language, rule, expected):
    assert language(rule) == pytest.approx(expected)


def test_an_indexed_rule_is_copied(language):
    assert language("Half[k] Half[k]", Half="y [3] | z z [1]") == pytest.approx(
        {"y y": 0.75, "z z z z": 0.25}
    )


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("A Wrod", "`Wrod` is no class or rule. Did you mean `Word`"),
        ("A[i] X[i]", "classes of different sizes"),
        ("A[3]", "no member 3"),
        ("A [i]", "is no weight"),
        ("A (B", "cannot read"),
        ("X[i] X[j] where i != j", "cannot differ"),
        ("S S [0.6] | x [0.4]", "ends with probability only"),
        ("X{99999}", "exceeds the limit"),
        ("S[k] S[k] | x", "exceeds the limit"),
    ],
)
def test_bad_rules_are_refused(language, rule, message):
    with pytest.raises(WuglabError, match=message):
        language(rule)


PIECES = [
    "A",
    "B",
    "X",
    "Word",
    "S",
    "y",
    "[i]",
    "[j]",
    "[2]",
    " ",
    " ",
    "|",
    "{2}",
    "{0}",
    "'",
    "<",
    ">",
]
PIECES += ["last(", ")", " where i != j", " [0]", " [nan]", "\n", "[", "]", "é", "$"]


def test_any_rule_parses_or_gets_our_error(language):
    @settings(max_examples=400, derandomize=True, deadline=None)
    @given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.text(max_size=8))
    def check(rule):
        try:
            probabilities = language(rule)
        except WuglabError:
            return
        assert sum(probabilities.values()) == pytest.approx(1)

    check()


def frames(draw, participant, size):
    classes = {"A": {"size": 3}, "B": {"size": 3}, "New": {"size": 4}, "X": {"size": size}}
    constraints = [{"classes": "A B", "spread": "consonant vowel"}]
    language = {"syllables": SYLLABLES, "classes": classes, "constraints": constraints}
    drawn = draw(participant, language=language, exposure={"rule": "A[i] X B[i]", "count": 3})
    return {
        name: [token for (token,) in members]
        for name, members in drawn.dialect.rules.classes.items()
    }


def test_drawn_classes_meet_their_constraints(draw):
    languages = [frames(draw, participant, 30) for participant in range(1, 21)]
    for classes in languages:
        frame = classes["A"] + classes["B"]
        assert len({s[0] for s in frame}) == 6
        assert sorted(Counter(s[1] for s in frame).values()) == [1, 1, 1, 1, 2]
        assert len(set().union(*classes.values())) == 40
    assert len({tuple(classes["A"]) for classes in languages}) == 20


def test_cells_share_their_draws(draw):
    few, many = frames(draw, 7, 4), frames(draw, 7, 24)
    assert few == many | {"X": many["X"][:4]}


def test_too_few_syllables_is_an_error(draw):
    with pytest.raises(WuglabError, match=r"need 45 different syllables .* only 40"):
        frames(draw, 1, 35)


def test_a_design_gives_matched_sets_with_regions(draw):
    conditions = {
        "order": {"first": "<who> saw <what>", "second": "<what> by <who>"},
        "who": {"short": "N[r]", "long": "Big[r] N[r]"},
        "what": {"only": "N[t]"},
    }
    design = {"conditions": conditions, "swap": ["r", "t"], "differ": ["r", "t"]}
    language = {"classes": {"N": {"size": 3}, "Big": {"size": 3}}, "designs": {"D": design}}
    drawn = draw(language=language, exposure={"count": 16}, items={"test": {"count": 80}})
    items = drawn.items("test")
    texts, who = np.array(items.corpus.texts()), np.array(items.conditions["who"].tolist())
    for matched in range(20):
        r, _, t = texts[(items.sets == matched) & items.where({"order": "first", "who": "short"})][
            0
        ].split()
        big = f"big{r[1]}"
        assert r != t
        assert set(texts[items.sets == matched]) == {
            f"{r} saw {t}",
            f"{big} {r} saw {t}",
            f"{t} by {r}",
            f"{t} by {big} {r}",
        }
    sizes = np.bincount(items.corpus.unended.owners, items.regions["who"])
    assert (sizes == np.where(who == "long", 2, 1)).all()
    assert sorted(drawn.items("exposure").corpus.texts()) == sorted(drawn.exposure.texts())

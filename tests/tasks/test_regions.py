"""A bigram hears `a b c` three times and `a d c` once, so `b` after `a` costs log₂(4/3) bits."""

from math import log2

import pytest

import wuglab


@pytest.fixture
def scores(run):
    def scores(before, critical, **task):
        data = {"before": before, "critical": critical}
        task |= {"data": data, "regions": list(data), "region": "critical"}
        study = {
            "participants": 1,
            "exposure": {"data": ["a b c"] * 3 + ["a d c"]},
            "learners": {"ngram": {"context": 1, "smoothing": "none"}},
            "tasks": {"mean_score": task},
        }
        return run(study).trials.sort_values("item")["value"].tolist()

    return scores


def test_positions_count_within_the_region(scores):
    assert scores(["a", "a"], ["b c", "d c"], positions=[1]) == pytest.approx([log2(4 / 3), 2])
    assert scores(["a", "a"], ["b c", "d"], positions=[-1]) == pytest.approx([0, 2])
    with pytest.raises(wuglab.WuglabError, match=r"region `critical`.* `d` has no position 2"):
        scores(["a", "a"], ["b c", "d"], positions=[2])


def test_a_region_may_be_empty(scores):
    assert scores(["", "a", "a", ""], ["a d", "", "d", "a"]) == pytest.approx([2, 0, 2, 0])
    assert scores(["a", "a"], ["d", ""]) == pytest.approx([2, 0])
    with pytest.raises(wuglab.WuglabError, match="`a` has no tokens to score"):
        scores(["a", "a"], ["", "d"], per_token=True)
    with pytest.raises(wuglab.WuglabError, match="row 2: every region is empty"):
        scores(["a", ""], ["d", ""])

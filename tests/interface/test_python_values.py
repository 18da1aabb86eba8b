"""Values as they come in a notebook."""

import pandas as pd
import pytest

import wuglab

STUDY = {
    "participants": 1,
    "exposure": {"data": ["a b c", "d b e"]},
    "learners": {"ngram": {"context": "$memory", "smoothing": "none"}},
    "tasks": {"mean_score": {"data": ["a b c"]}},
}


def test_a_trend_runs_upward_to_unlimited_however_it_is_written(run):
    # Two bits with one token of memory, and then one bit twice.
    claim = {"name": "c", "task": "mean_score", "trend": "memory", "below": 0}
    results = run(STUDY | {"factors": {"memory": ["unlimited", 2, 1]}, "claims": [claim]})
    assert results.claims["estimate"].tolist() == pytest.approx([-0.5])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"factors.memory": {"short": 1, "free": None}}, "`factors.memory` cannot take None"),
        ({"factors.memory": [1, None]}, "`factors.memory` cannot take None"),
        ({"exposure.rows": {"item": None}}, "`rows.item` cannot take None"),
        ({"factors.memory": [1, "1"]}, "repeats a level"),
        ({"items.*.count": 3}, "matches nothing"),
    ],
)
def test_what_would_be_dropped_is_refused(changes, message):
    with pytest.raises(wuglab.WuglabError, match=message):
        wuglab.check(STUDY | {"factors": {"memory": [1]}}, set=changes)


def test_cells_may_be_lists_of_tokens_and_rows_chosen_by_truth():
    table = pd.DataFrame({"item": [["a", "b"], ["b"]], "kept": [True, False]})
    assert wuglab.score(table, table, "ngram", rows={"kept": True})["text"].tolist() == ["a b"]


def test_a_computed_level_is_the_one_printed(run):
    study = STUDY | {"factors": {"memory": [1]}}
    results = run(study, set={"tasks.mean_score.checkpoints": [0.1 + 0.2]})
    assert results.summary_by("checkpoint")["checkpoint"].tolist() == [0.3, "end"]


def test_a_bar_or_comment_in_a_tabular_grammar_is_refused(tmp_path):
    (tmp_path / "g.tsv").write_text("1\tS\ta b # the long one\n")
    with pytest.raises(wuglab.WuglabError, match="`#` would be read as a token"):
        wuglab.score("g.tsv", ["a b"], "ideal")

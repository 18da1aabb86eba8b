"""Scoring items with one learner, trained on one file."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, ParamSpec

import numpy as np

from wuglab import limits
from wuglab.corpus import Corpus, Items, offsets_of, spans
from wuglab.errors import WuglabError, located
from wuglab.experiment.document import plain
from wuglab.files.tables import SUFFIXES
from wuglab.language.exposure import Exposure
from wuglab.language.inputs import Inputs
from wuglab.language.item_sets import ItemSet
from wuglab.language.language import Language
from wuglab.language.materials import Materials
from wuglab.learners.base import Learner, World
from wuglab.learners.registry import Plugin, Registry
from wuglab.settings import ignored_settings
from wuglab.tasks.base import END, Sitting, as_columns
from wuglab.tasks.mean_score import MeanScore

if TYPE_CHECKING:
    import pandas as pd

GRAMMARS = (".cfg", ".pcfg", ".gr", ".fsa")
IS_GRAMMAR = "is a grammar. Say how many sentences to draw from it, with `--count`."
PREFIXES = 1 << 20  # tokens scored at a time
P = ParamSpec("P")


def score_columns(
    training: Any,
    items: Any,
    learner: str | Learner | type[Learner],
    *,
    set: Mapping[str, Any] | None = None,
    by: Literal["item", "token"] = "item",
    stream: bool = False,
    end: bool = True,
    count: int | None = None,
    switches: Sequence[int] = (),
    max_depth: int | None = None,
    novel: Sequence[str] = (),
    seed: int = 1,
    plugins: Iterable[Plugin] = (),
    training_layout: Mapping[str, Any] | None = None,
    **layout: Any,
) -> dict[str, list[Any]]:
    """Train one learner, and score items with it.

    Args:
        training: A stimulus file, a list of strings or a DataFrame; or a grammar file.
        items: A stimulus file, a list of strings or a DataFrame.
        learner: A kind, or your own learner.
        set: The learner's settings, such as `{"context": 1}`.
        by: A row for each `"item"`, or each `"token"`. A learner that scores only whole items
            gives each token the score of the item up to there.
        stream: Read the training as one unbroken stream, with no starts or ends.
        end: Score each item's end as well as its tokens.
        count: Draw this many sentences to train on. `training` is then a grammar, as it is for
            `ideal` and `lossy_context`.
        switches: The grammar's word-order switches that are on.
        max_depth: A limit on the grammar's depth of embedding.
        novel: Tokens that occur only in the items.
        seed: For a learner that draws random numbers.
        plugins: Learner classes, or Python files that define them.
        training_layout: Layout keys for the training file alone, such as `{"rows": {…}}`.
        **layout: Layout keys, such as `split` and `column`. `rows` and `sheet` are for the items.
    """
    if by not in ("item", "token"):
        raise WuglabError(f"`by` should be `item` or `token`, not `{by}`.")
    learner = _learner(learner, set or {}, plugins)
    if caution := ignored_settings([learner]):
        warnings.warn(f"learner `{learner.kind}`: {caution}", stacklevel=3)
    item_set = ItemSet.parse(plain({"file": items, **layout}))
    language: dict[str, Any] = {"novel": novel, "switches": switches, "max_depth": max_depth}
    exposure: dict[str, Any] = {"stream": stream}
    suffix = Path(training).suffix.lower() if isinstance(training, str | Path) else None
    if suffix is not None and (count is not None or learner.reads_grammar):
        language |= {"grammar": training, "encoding": item_set.encoding}
        if plain({key: value or None for key, value in (training_layout or {}).items()}):
            raise WuglabError(f"{training} is read as a grammar, which has no rows or columns.")
        exposure["count"] = 64 if count is None else count  # unused, but not all may be empty
    elif suffix in GRAMMARS:
        raise WuglabError(f"{training} {IS_GRAMMAR}")
    elif switches or max_depth is not None:
        raise WuglabError(
            "switches and `max_depth` are for a grammar. To draw from one, give `--count`."
        )
    else:
        tabular = suffix in SUFFIXES or hasattr(training, "columns")
        own = {"rows", "sheet"} if tabular else {"rows", "sheet", "column"}
        exposure |= {key: value for key, value in layout.items() if key not in own}
        exposure |= {"file": training, "count": count, **plain(training_layout or {})}
    settings = Language.parse(plain(language)), Exposure.parse(plain(exposure))
    materials = Materials.load(*settings, {"items": item_set}, Inputs(Path()))
    if "grammar" not in language and {"->", "→"} & materials.vocabulary.index.keys():
        raise WuglabError(f"{training if suffix else 'the training'} {IS_GRAMMAR}")
    for name, _, doubt in materials.remarks:
        warnings.warn(f"{name}: {doubt}", stacklevel=3)
    draw = materials.draw(seed, 1)
    world = World(
        draw.materials.vocabulary, stream, draw.process if "grammar" in language else None
    )
    listed = draw.materials.listed_items["items"]
    listed = replace(listed, corpus=replace(listed.corpus, stream=stream))
    with located(f"learner `{learner.kind}`"):
        learner.check(world, draw.exposure)
        learner.check_test(world, draw.exposure, np.diff(listed.corpus.step_offsets).max())
        model = learner.start(world, draw.rng("learner"))
        model.learn(draw.exposure)
        sitting = Sitting(model, learner.measure, draw)
        if by == "token":
            rows, columns, scores = _by_token(sitting, listed.corpus, end)
        else:
            rows, columns = np.arange(len(listed)), {"text": _as_typed(listed, item_set.split)}
            scores = MeanScore(end=bool(end)).scores(sitting, listed)
    if np.isnan(scores).any():
        warnings.warn(
            "the learner diverged, so some scores are `nan`. Lower its `rate`.", stacklevel=3
        )
    measure = learner.measure.name
    for name, column in as_columns(listed.conditions).items():
        columns[f"item_{name}" if name == measure else name] = column[rows].tolist()
    return {"item": listed.numbers[rows].tolist(), **columns, measure: (scores + 0.0).tolist()}


def _framed(columns: Callable[P, dict[str, list[Any]]]) -> "Callable[P, pd.DataFrame]":
    """The command line prints the columns as they are, and so need not wait for pandas."""

    @wraps(columns)
    def score(*arguments: P.args, **options: P.kwargs) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(columns(*arguments, **options))

    return score


score = _framed(score_columns)


def _learner(
    learner: str | Learner | type[Learner], settings: Mapping[str, Any], plugins: Iterable[Plugin]
) -> Learner:
    kind = Registry(plugins)[learner] if isinstance(learner, str) else learner
    given = {} if isinstance(kind, type) else kind.model_dump()
    with located(f"learner `{kind.kind}`"):
        return kind.parse(given | plain(settings))


def _as_typed(items: Items, split: str) -> list[str]:
    between = {"space": " ", "characters": "", "inventory": ""}.get(split, split)
    return items.corpus.texts(between)


def _by_token(
    sitting: Sitting, corpus: Corpus, end: bool
) -> tuple[np.ndarray, dict[str, list[Any]], np.ndarray]:
    shown = (corpus.steps != corpus.vocabulary.edge) | (end and sitting.measure.by_step)
    owners, positions = corpus.owners[shown], corpus.positions[shown] + 1
    if sitting.measure.by_step:
        scores = sitting.score(corpus)[shown]
    else:
        limits.TOKENS.check(positions.sum(), "scoring every beginning of these items")
        cuts, parts = np.flatnonzero(np.diff(positions.cumsum() // PREFIXES)) + 1, []
        for rows, lengths in zip(np.split(owners, cuts), np.split(positions, cuts), strict=True):
            ids, offsets = corpus.ids[spans(corpus.offsets[rows], lengths)], offsets_of(lengths)
            parts.append(sitting.score(replace(corpus, ids=ids, offsets=offsets, words=None)))
        scores = np.concatenate(parts)
    tokens = np.array([*corpus.vocabulary.tokens, END], object)[corpus.steps[shown]]
    return owners, {"position": positions.tolist(), "token": tokens.tolist()}, scores

"""A researcher's own stimuli, from a file or from Python."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from wuglab import limits
from wuglab.corpus import Corpus, Vocabulary
from wuglab.errors import WuglabError, nearest
from wuglab.files.grid import key_of
from wuglab.files.layout import Layout
from wuglab.files.selection import (
    OBVIOUS,
    is_tab_separated,
    open_table,
    read_counts,
    select_rows,
    stimulus_columns,
)
from wuglab.files.tables import SUFFIXES, Table
from wuglab.files.text import read_text, refuse_controls
from wuglab.files.tokens import tokenise

__all__ = ["Layout", "Stimuli", "read_stimuli"]


@dataclass(frozen=True, eq=False)
class Stimuli:
    """Sequences of tokens, with where they came from and what their author said of them."""

    name: str
    corpora: list[Corpus]  # one for each column, each with a vocabulary of its own
    lines: np.ndarray  # (sequences,)
    counts: np.ndarray | None = None  # (sequences,)
    conditions: dict[str, Sequence[str]] = field(default_factory=dict)
    unit: str = "line"  # what `lines` counts
    doubts: Sequence[str] = ()  # signs that the text was not divided as its author meant

    def unknown(self, vocabulary: Vocabulary) -> list[tuple[str, int]]:
        """Each token that `vocabulary` lacks, with its first line, in the order of the file."""
        found: list[tuple[str, int]] = []
        for corpus in self.corpora:
            tokens = corpus.vocabulary.tokens
            if new := [id_ for id_, token in enumerate(tokens) if token not in vocabulary.index]:
                # Ids are given in order of first appearance, so the running maximum finds each.
                first = np.searchsorted(np.maximum.accumulate(corpus.ids), new)
                lines = self.lines[np.searchsorted(corpus.offsets, first, "right") - 1]
                found += zip([tokens[id_] for id_ in new], lines.tolist(), strict=True)
        earliest: dict[str, int] = {}
        for token, line in sorted(found, key=lambda pair: pair[1]):
            earliest.setdefault(token, line)
        return list(earliest.items())

    def explain(self, token: str, line: int, vocabulary: Vocabulary) -> str:
        closest = (nearest(token, vocabulary.tokens, 0) or "")[:60]
        return (
            f"{self.unit} {line}: unknown token `{token[:60]}`; the nearest known token is "
            f"`{closest}`. {remedy(token, vocabulary)}"
        )

    def encode(self, vocabulary: Vocabulary) -> list[Corpus]:
        """`corpora`, with the ids of `vocabulary`."""
        if unknown := self.unknown(vocabulary):
            others = f"There are {len(unknown):,} unknown tokens. " * (len(unknown) > 1)
            raise WuglabError(
                f"{self.name}, {self.explain(*unknown[0], vocabulary)}\n"
                f"{others}If it is meant to be new, declare it in `language.novel`."
            )
        encoded = []
        for corpus in self.corpora:
            ids = np.array([vocabulary.index[t] for t in corpus.vocabulary.tokens], np.int32)
            encoded.append(replace(corpus, vocabulary=vocabulary, ids=ids[corpus.ids]))
        return encoded


def remedy(token: str, vocabulary: Vocabulary) -> str:
    known = vocabulary.index
    if token.rpartition(".")[0] in known:
        return "To ignore its extension, set `drop_extension = true`."
    for separator in re.findall(r"[^\w\s]|_", token[:100]):
        if token.partition(separator)[0] in known and token.partition(separator)[2]:
            return f'It looks like several tokens: try `split = "{separator}"`.'
    if all(character in known for character in token):
        return 'It looks like several tokens: try `split = "characters"`.'
    cuts = range(1, min(len(token), 20))
    if any(token[:n] in known for n in cuts) and any(token[-n:] in known for n in cuts):
        return 'It looks like several tokens: try `split = "inventory"`.'
    if len(token) > 1 and any(
        token in other for other in vocabulary.tokens[:1000] if len(other) > 20
    ):
        return 'The training text may be unspaced: try `split = "characters"` or a separator.'
    return "If it is a typing error, correct it."


def read_stimuli(
    source: Path | Sequence[str] | Mapping[str, Sequence[object]],
    layout: Layout,
    *,
    columns: Sequence[str] = (),
    known: Sequence[str] = (),
    name: str | None = None,
) -> Stimuli:
    """Read the stimuli in `columns`, or else in the one column or plain text of `source`.

    `known` serves as the inventory where `layout` gives none, and `name` is used in messages.
    """
    asked = list(columns) or ([layout.column] if layout.column else [])
    from_table = partial(_from_table, layout=layout, asked=asked, known=known)
    if isinstance(source, Mapping):
        return from_table(Table.of(source, name or "the table"))
    if not isinstance(source, Path):
        return from_table(Table.of({layout.column or "item": source}, name or "the list"))
    tabular = asked or layout.rows or layout.counts or layout.sheet
    if not tabular and source.suffix.lower() not in SUFFIXES:
        text = read_text(source, layout.encoding)
        if not is_tab_separated(text):
            return _plain(text, layout, known, name or source.name)
    table = open_table(source, layout, asked, glance=from_table)
    return from_table(replace(table, name=name or table.name))


def _from_table(table: Table, layout: Layout, asked: list[str], known: Sequence[str]) -> Stimuli:
    if not len(table):
        raise WuglabError(f"{table.name}: there are no stimuli. Give at least one.")
    keys = stimulus_columns(table, layout, asked)
    # A list saved without a header would silently lose its first stimulus.
    if not asked and keys[0] not in OBVIOUS and keys[0] in table.headers and not layout.counts:
        raise WuglabError(
            f"{table.name}: `{table.headers[keys[0]][:60]}` may be a header or a stimulus. Add a "
            "header such as `item` above it or, if it is the header, name it in `column`."
        )
    return _tabular(select_rows(table, layout), keys, layout, known)


def _plain(text: str, layout: Layout, known: Sequence[str], name: str) -> Stimuli:
    corpus, rows = tokenise(text, layout, known, name, lambda row: f"{name}, line {row + 1}")
    if not len(corpus):
        raise WuglabError(f"{name}: the file is empty. Write one sequence on each line.")
    return Stimuli(name, [corpus], rows + 1, doubts=_doubts(text, corpus, layout))


def _doubts(text: str, corpus: Corpus, layout: Layout) -> list[str]:
    unsplit = len(corpus.ids) == len(corpus) and any(len(t) > 3 for t in corpus.vocabulary.tokens)
    if layout.split == "space" and unsplit:
        return ["each sequence is a single token. If its tokens are not spaced, set `split`."]
    doubled, second = 2 * layout.split, layout.word_separator or layout.sequence_separator
    if layout.split not in ("space", "characters", "inventory") and doubled in text and not second:
        return [
            f"`{doubled}` is read as `{layout.split}`. If it means more, make it the"
            " `word_separator` or `sequence_separator`."
        ]
    return []


def _tabular(table: Table, keys: list[str], layout: Layout, known: Sequence[str]) -> Stimuli:
    corpora, owners = zip(*(_column(table, key, layout, known) for key in keys), strict=True)
    rows = owners[0]
    for key, others in zip(keys, owners, strict=True):
        if (uneven := np.bincount(rows) != np.bincount(others)).any():
            raise WuglabError(
                f"{table.place(int(uneven.argmax()))}: `{keys[0]}` and `{key}` hold different "
                "numbers of sequences. Give each pair a row of its own."
            )
    if not (filled := np.any([corpus.lengths for corpus in corpora], axis=0)).all():
        place = table.place(rows[filled.argmin()])
        raise WuglabError(f"{place}: every region is empty. Fill one in, or delete the row.")
    counts = None
    if layout.counts:
        counts = read_counts(table, layout.counts)[rows]
        limits.TOKENS.check(counts @ corpora[0].lengths, f"{table.name}: with its counts, the list")
        counts = counts.astype(np.int64)
    if len(rows) > len(table):
        table = table.take(rows)
    used = {*keys, key_of(layout.counts or "")}
    conditions = {key: cells for key, cells in table.columns.items() if key not in used}
    doubts = _doubts("\n".join(table.column(keys[0])[:1000]), corpora[0], layout)
    return Stimuli(table.name, list(corpora), table.lines, counts, conditions, table.unit, doubts)


def _column(
    table: Table, key: str, layout: Layout, known: Sequence[str]
) -> tuple[Corpus, np.ndarray]:
    cells = table.column(key)
    text = "\n".join(cells)
    if text.count("\n") >= len(cells):  # a line break inside a cell is only a space
        text = "\n".join(cell.replace("\n", " ") for cell in cells)
    refuse_controls(text, table.place)
    try:
        text.encode()
    except UnicodeEncodeError as error:
        place = table.place(text.count("\n", 0, error.start))
        raise WuglabError(f"{place}: half of a Unicode character. Type the cell again.") from None
    corpus, rows = tokenise(text, layout, known, table.name, table.place)
    if len(empty := np.flatnonzero(np.bincount(rows, minlength=len(table)) == 0)):
        if not layout.in_parts:
            raise WuglabError(
                f"{table.place(empty[0])}: `{key}` is empty. Fill it in, or delete the row."
            )
        places = np.searchsorted(rows, empty)
        corpus = replace(corpus, offsets=np.insert(corpus.offsets, places, corpus.offsets[places]))
        rows = np.insert(rows, places, empty)
    return corpus, rows

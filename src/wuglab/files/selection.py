"""Finding the columns, rows and counts that a layout means."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from wuglab import limits
from wuglab.errors import WuglabError, hint
from wuglab.files.grid import as_text, key_of
from wuglab.files.layout import Layout
from wuglab.files.numerals import read_numeral
from wuglab.files.tables import Table, read_table
from wuglab.wording import as_list

_NAMES = ("item", "text", "string", "sentence", "sequence", "utterance", "word", "token", "stim")
OBVIOUS = (
    *_NAMES,
    *(name + "s" for name in _NAMES),
    "stimulus",
    "stimuli",
    "syllable",
    "syllables",
)
# BLiMP's names for a pair
ALIASES: dict[tuple[str, ...], tuple[str, ...]] = {
    ("target", "foil"): ("sentence_good", "sentence_bad")
}


def is_tab_separated(text: str) -> bool:
    """Whether a text file has a table's header, as Excel's "Unicode text" does."""
    rows = [line.split("\t") for line in text[:2000].split("\n")[:10] if "\t" in line]
    return bool(rows) and any(key_of(cell) in OBVIOUS for cell in rows[0] + _fullest(rows))


def _fullest(rows: list[list[str]]) -> list[str]:
    return max(rows, key=lambda row: sum(map(bool, row)))


def open_table(
    path: Path, layout: Layout, asked: list[str], glance: Callable[[Table], object]
) -> Table:
    def read(*names: str) -> Table:
        wanted = [*names, *layout.rows, *([layout.counts] if layout.counts else [])]
        return read_table(
            path, encoding=layout.encoding, sheet=layout.sheet, wanted=wanted, glance=glance
        )

    table = read(*(asked or OBVIOUS))
    if not asked and len(table.columns) == 1:
        # In a single column, a title has the shape of a header: only its wording tells them apart.
        [(key, cells)] = table.columns.items()
        if key.startswith("```"):
            raise WuglabError(f"{path.name}: the table is wrapped in ``` lines. Delete them.")
        below = [cell for cell in cells[:10] if key_of(cell[:20]) in OBVIOUS]
        if below and key not in OBVIOUS and ("_" in key or table.lines[0] > 2):
            return read(below[0])
    return table


def stimulus_columns(table: Table, layout: Layout, asked: list[str]) -> list[str]:
    if asked:
        aliases = ALIASES.get(tuple(asked), ())
        use_aliases = aliases and all(map(table.find, aliases)) and not all(map(table.find, asked))
        return list(map(key_of, aliases if use_aliases else asked))
    keys = [key for key in table.columns if key != key_of(layout.counts or "")]
    if len(keys) > 1:
        keys = [key for key in keys if key in OBVIOUS]
        # `item` often numbers the rows, and then it is no stimulus.
        keys = [key for key in keys if not all(map(str.isdigit, table.columns[key]))]
    if len(keys) != 1 and table.find("target") and table.find("foil"):
        raise WuglabError(
            f'{table.name}: it holds pairs. To read both sides, set `foil = "foil"`; '
            "for one, set `column`."
        )
    if len(keys) != 1:
        raise WuglabError(
            f"{table.name}: which column holds the stimuli? Set `column`. {hint('', table.columns)}"
        )
    return keys


def select_rows(table: Table, layout: Layout) -> Table:
    for name, values in layout.rows.items():
        cells = table.column(name)
        present = dict.fromkeys(cells)
        chosen: set[str] = set()
        for value in as_list(values):
            matches = {text for text in present if _matches(text, value)}
            if not matches:
                raise WuglabError(
                    f"{table.name}: `rows` asks for `{value}` in column `{name}`, and no row has "
                    f"it. {hint(str(value), [text[:60] for text in present if text])}"
                )
            chosen |= matches
        _refuse_respellings(table, name, chosen)
        if not chosen:
            raise WuglabError(f"{table.name}: `rows` lists no value for `{name}`. Give one.")
        table = table.take(np.flatnonzero([cell in chosen for cell in cells]))
    return table


def _refuse_respellings(table: Table, name: str, chosen: set[str]) -> None:
    """One `Test` among `test` would silently lose its row. Short codes may well differ by case."""
    cells = table.column(name)
    words = {text.casefold(): text for text in chosen if len(text) > 3}
    for text in dict.fromkeys(cells):
        if text not in chosen and (meant := words.get(text.casefold().rstrip("."))):
            raise WuglabError(
                f"{table.place(cells.index(text))}: `{name}` is `{text}` here and `{meant}` "
                "elsewhere. Spell them alike, or list both in `rows`."
            )


def _matches(text: str, value: str | float) -> bool:
    if isinstance(value, bool):
        return text.upper() == as_text(value)
    if isinstance(value, str):
        return text == as_text(value)
    point = read_numeral(text, ".")
    return value == (read_numeral(text, ",") if point is None else point)


def read_counts(table: Table, name: str) -> np.ndarray:
    counts = table.numbers(name)
    grouped = np.array([cell[-4:-3] == "." for cell in table.column(name)])  # 1.000 is 1 or 1000
    if (bad := (counts < 0) | (counts % 1 != 0) | (grouped & (counts < 1000))).any():
        row = int(bad.argmax())
        raise WuglabError(
            f"{table.place(row)}: the count `{table.column(name)[row]}` should be a whole number, "
            "0 or more, in digits alone."
        )
    if not counts.any():
        raise WuglabError(f"{table.name}: every count in `{name}` is 0. Raise at least one.")
    limits.TOKENS.check(counts.max(), f"{table.place(int(counts.argmax()))}: the count")
    return counts

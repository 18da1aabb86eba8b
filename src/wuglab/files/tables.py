"""Tables of text, from CSV, TSV, xlsx, JSON or Python."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np

from wuglab import limits
from wuglab.errors import WuglabError, hint
from wuglab.files.grid import Grid, as_text, check_size, key_of, read_delimited, read_worksheet
from wuglab.files.numerals import read_numeral, read_numerals
from wuglab.files.text import read_text

WORKBOOKS = (".xlsx", ".xlsm")
JSON = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", ".tab", *WORKBOOKS, *JSON)
TOTALS = ("total", "totals", "grand total", "sum")
GLANCE = limits.VOCABULARY.most + 10_000  # rows
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none")
DECODER = json.JSONDecoder(parse_int=str, parse_float=str)  # 1.0 stays as typed
RESPONSES = dict.fromkeys(MISSING, np.nan) | {"true": 1.0, "false": 0.0}


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of text. A key is its header in lower case, with `_` for inner spaces."""

    name: str
    columns: dict[str, Sequence[str]]
    lines: np.ndarray  # (rows,): where each row is in the file, counted from 1
    unit: str = "line"  # what `lines` counts
    dates: dict[str, list[int]] = field(default_factory=dict)  # the lines of each column's dates
    headers: dict[str, str] = field(default_factory=dict)  # each key as it was typed

    @classmethod
    def of(cls, columns: Mapping[Any, Iterable[object]], name: str = "the table") -> Self:
        """Build from Python values. None and NaN are empty cells."""
        for header, values in columns.items():
            if isinstance(values, str) or not isinstance(values, Iterable):
                raise WuglabError(f"{name}: column `{header}` should be a list of values.")
        texts = [list(map(as_text, values)) for values in columns.values()]
        if len(lengths := set(map(len, texts))) > 1:
            raise WuglabError(f"{name}: the columns differ in length. Give each a value a row.")
        keyed = _keyed(map(str, columns), texts, name)
        return cls(name, keyed, np.arange(1, max(lengths, default=0) + 1), "row")

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        """The file and line of `row`, to begin a message."""
        return f"{self.name}, {self.unit} {self.lines[row]}"

    def find(self, name: str) -> str | None:
        """The key of the column called `name`, whatever its case and spaces."""
        return key if (key := key_of(name)) in self.columns else None

    def column(self, name: str) -> Sequence[str]:
        """The cells of a column that must be there, and must be as they were typed."""
        if (key := self.find(name)) is None:
            raise WuglabError(f"{self.name}: no column `{name}`. {hint(name, self.columns)}")
        if key in self.dates and (dated := np.isin(self.lines, self.dates[key])).any():
            row = int(dated.argmax())
            raise WuglabError(
                f"{self.place(row)}: the spreadsheet made `{key}` a date or time "
                f"({self.columns[key][row]}). Format the column as text and type it again."
            )
        return self.columns[key]

    def numbers(self, name: str, responses: bool = False) -> np.ndarray:
        """A column as floats. `responses` may be true or false, and NaN if empty or `NA`."""
        cells = self.column(name)
        words = RESPONSES if responses else {}
        texts = [text for text in dict.fromkeys(cells) if text.lower() not in words]
        values = read_numerals(texts, lambda t: f"{self.place(cells.index(t))}, column `{name}`")
        return np.array([values[c] if c in values else words[c.lower()] for c in cells], float)

    def take(self, rows: np.ndarray) -> Self:
        """The rows with these numbers, counted from 0."""
        chosen = rows.tolist()
        columns: dict[str, Sequence[str]] = {
            key: list(map(cells.__getitem__, chosen)) for key, cells in self.columns.items()
        }
        return replace(self, columns=columns, lines=self.lines[rows])


def read_table(
    path: Path,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    wanted: Sequence[str] = (),
    glance: Callable[[Table], object] | None = None,
) -> Table:
    """Read a table. The names in `wanted` help to find its header, and need not all be there.

    `glance` gets the first rows of a very long table, and may find them past a limit already.
    """
    suffix = path.suffix.lower()

    def parse(text: str) -> Table:
        if suffix in JSON:
            return _records(text, path.name)
        return _under_header(read_delimited(text, path.name, wanted), wanted, path.name, "line")

    if suffix in WORKBOOKS:
        table = _under_header(read_worksheet(path, sheet, wanted), wanted, path.name, "row")
    elif sheet is not None:
        raise WuglabError(f"{path.name}: only an xlsx file has sheets. Remove `sheet`.")
    else:
        text = read_text(path, encoding)
        long = 2 * GLANCE < text.count("\n") <= limits.ROWS.most + 1
        if glance and long and (first := re.match(rf"(?:.*\n){{{GLANCE}}}+", text)):
            try:
                glance(parse(first[0]))
            except limits.Exceeded:
                raise
            except WuglabError:  # later rows may mend it, or else it is met again
                pass
        table = parse(text)
    if not len(table):
        raise WuglabError(f"{path.name}: no rows of data. A table needs a header and rows below.")
    return table.take(np.arange(len(table) - 1)) if _ends_in_total(table) else table


def _ends_in_total(table: Table) -> bool:
    """Whether the last row is a spreadsheet's total: so labelled, and the sum of some column."""
    last = {key: cells[-1] for key, cells in table.columns.items()}
    if len(table) < 2 or not any(text[:20].lower().rstrip(":") in TOTALS for text in last.values()):
        return False
    for key, text in last.items():
        if read_numeral(text, ".") or read_numeral(text, ","):
            with suppress(WuglabError):
                *parts, total = table.numbers(key, responses=True)
                if np.isclose(np.nansum(parts), total, rtol=1e-3):
                    return True
    return False


def _under_header(grid: Grid, wanted: Sequence[str], name: str, unit: str) -> Table:
    if (top := grid.header(wanted)) is None:
        raise WuglabError(f"{name}: the file is empty. A table needs a header and rows below.")
    headers = grid.row(top)
    cells = np.array([*grid.cells, ""], object)  # index -1 pads short rows
    filled = np.concatenate([[0], np.cumsum(cells.astype(bool))])  # before each cell
    starts, stops, lines = grid.starts[top + 1 : -1], grid.starts[top + 2 :], grid.lines[top + 1 :]
    spilled = filled[stops] > filled[np.minimum(starts + len(headers), stops)]
    if spilled.any():
        raise WuglabError(
            f"{name}, {unit} {lines[spilled.argmax()]}: more cells than the {len(headers)} in the "
            f"header on {unit} {grid.lines[top]}. Name every column, and put quotation marks "
            "around a cell that holds the separator."
        )
    kept = filled[stops] > filled[starts]
    if len(keys := grid.keys(top)) > 1:  # joining files repeats their header
        for row in np.flatnonzero(cells[starts] == headers[0]).tolist():
            kept[row] &= grid.keys(top + 1 + row) != keys
    starts, stops, lines = starts[kept], stops[kept], lines[kept]
    limits.TABLE.check(len(lines) * len(headers), f"{name}: the table")
    names, columns, dates = [], [], {}
    for number, header in enumerate(headers):
        at = np.where(starts + number < stops, starts + number, -1)
        column = cells[at].tolist()
        if header or any(column):
            names.append(header or f"column_{number + 1}")
            columns.append(column)
            if grid.dates:
                dates[key_of(names[-1])] = lines[np.isin(at, grid.dates)].tolist()
    typed = {key_of(header): header for header in names}
    return Table(name, _keyed(names, columns, name), lines, unit, dates, typed)


def _keyed(
    headers: Iterable[str], columns: Iterable[list[str]], name: str
) -> dict[str, Sequence[str]]:
    keyed: dict[str, Sequence[str]] = {}
    for header, cells in zip(headers, columns, strict=True):
        earlier = keyed.setdefault(key_of(header), cells)
        if earlier is not cells and earlier != cells:
            raise WuglabError(f"{name}: two different columns are called `{header}`. Rename one.")
    return keyed


def _json_lines(text: str, name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line:
            continue
        try:
            record, stop = DECODER.raw_decode(line)
        except (json.JSONDecodeError, RecursionError):
            record = None
        if not isinstance(record, dict) or stop < len(line):
            raise WuglabError(
                f"{name}, line {number}: this is not a JSON object. "
                'Write one whole object on each line, such as {"item": "ki mo"}.'
            )
        yield number, record


def _json_array(text: str, name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    try:
        records = DECODER.decode(text)
    except (json.JSONDecodeError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise WuglabError(f"{name}, line {line}: this is not valid JSON. Correct it.") from None
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise WuglabError(
                f'{name}, object {number}: write it with a key, such as {{"item": "ki mo"}}.'
            )
        yield number, record


def _records(text: str, name: str) -> Table:
    check_size(text, ",", name)
    read, unit = (_json_array, "object") if re.match(r"\s*\[", text) else (_json_lines, "line")
    numbered = dict(read(text, name))
    lines, records = list(numbered), numbered.values()
    headers = dict.fromkeys(chain.from_iterable(records))
    limits.TABLE.check(len(records) * len(headers), f"{name}: the table")
    columns: dict[str, Sequence[str]] = {}
    for header in headers:
        cells = [as_text(record.get(header)) for record in records]
        if earlier := columns.get(key := key_of(header)):  # the same key, spelt another way
            pairs = list(zip(lines, earlier, cells, strict=True))
            if both := [line for line, one, other in pairs if one and other]:
                message = f"two keys are called `{header}`. Rename one."
                raise WuglabError(f"{name}, {unit} {both[0]}: {message}")
            cells = [one or other for _, one, other in pairs]
        columns[key] = cells
    return Table(name, columns, np.array(lines, int), unit)

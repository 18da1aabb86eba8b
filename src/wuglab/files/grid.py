"""The cells of a CSV file or a worksheet, and the row that holds their header."""

import csv
import io
import re
import zipfile
import zlib
from array import array
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

import numpy as np

from wuglab import limits
from wuglab.corpus import offsets_of
from wuglab.errors import WuglabError, hint
from wuglab.files.text import INVISIBLE, read_bytes, trim

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

DELIMITERS = ",;\t"
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)  # of a zip
DATES = {date, datetime, time, timedelta}
TOP = 100  # the header lies within this many rows
SAMPLE = 20_000  # characters from which the delimiter is judged


def key_of(name: str) -> str:
    """A column's name in lower case, with `_` for the spaces inside it."""
    return "_".join(normalize("NFC", trim(name).lower()).split())


def as_text(value: object) -> str:
    """A cell that arrived as a Python value, as its author would have typed it."""
    if isinstance(value, str):
        return value.strip() if value.isascii() else normalize("NFC", trim(value))
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    if isinstance(value, list | tuple | np.ndarray):
        return " ".join(map(as_text, value))
    if value is None or type(value).__name__ in ("NAType", "NaTType") or value != value:
        return ""
    return str(value).removesuffix(".0") if isinstance(value, Real) else str(value)


@dataclass(frozen=True)
class Grid:
    """Rows of any widths, laid end to end."""

    cells: list[str]
    starts: np.ndarray  # (rows + 1,): row r is cells[starts[r]:starts[r + 1]]
    lines: np.ndarray  # (rows,)
    dates: list[int] = field(default_factory=list)  # the cells that a spreadsheet made dates

    def row(self, number: int) -> list[str]:
        return self.cells[self.starts[number] : self.starts[number + 1]]

    def keys(self, number: int) -> list[str]:
        return [key_of(cell[:1000]) for cell in self.row(number) if cell]

    def header(self, wanted: Sequence[str]) -> int | None:
        """The first row that is not a title, or None if all are blank."""
        filled = (number for number in range(len(self.lines)) if any(self.row(number)))
        rows = {number: self.keys(number) for number in islice(filled, TOP)}
        names = set(map(key_of, wanted))
        above = 1
        for number, keys in rows.items():
            # One name might be a mere value, as `word` is under `type`: the shape must agree.
            stands_out = len(names) > 1 or above < max(len(keys), 2) or number - 1 not in rows
            if names and names <= set(keys) and stands_out:
                return number
            above = max(above, len(keys))
        sizes = sorted(map(len, rows.values()))
        for number, keys in rows.items():
            if names & set(keys) or 2 * len(keys) > sizes[len(sizes) // 2]:
                return number
        return None

    def names(self, wanted: Sequence[str]) -> list[str]:
        """The keys in the header, if any of `wanted` is among them."""
        header = self.header(wanted)
        keys = [] if header is None else self.keys(header)
        return keys if set(keys) & set(map(key_of, wanted)) else []


def read_delimited(text: str, name: str, wanted: Sequence[str]) -> Grid:
    """The cells of CSV or TSV text."""
    if declared := re.match(r'"?sep=([^\n"])"?[,;\t ]*(?=\n)', text, re.IGNORECASE):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        usual = "," if name.lower().endswith(".csv") else "\t"
        delimiter = _delimiter(text[:SAMPLE], usual, wanted)
    check_size(text, delimiter, name)
    return _parse(text, delimiter, name, strict=True)


def check_size(text: str, delimiter: str, name: str) -> None:
    """Refuse too many tokens or rows, judged by the gaps before memory is spent on cells."""
    if len(text) > limits.TOKENS.most:
        limits.TOKENS.check(sum(map(text.count, {"\n", " ", delimiter})), f"{name}: the table")
    limits.ROWS.check(text.count("\n") - 1, f"{name}: the table", "Plain text has no such limit.")


def _delimiter(sample: str, usual: str, wanted: Sequence[str]) -> str:
    present = [delimiter for delimiter in DELIMITERS if delimiter in sample]
    if present in ([], [usual]):
        return usual
    found = {each: _parse(sample, each, "").names(wanted) for each in (usual, *present)}
    best = max(found, key=lambda each: len(found[each]))
    if found[best]:
        return best
    if len(present) > 1:
        import clevercsv

        lines = "\n".join(line[:500] for line in sample.split("\n")[:30])
        with suppress(clevercsv.Error):
            dialect = clevercsv.Detector().detect(lines, delimiters=present)
            if dialect is not None and dialect.delimiter in present:
                return dialect.delimiter
    return max(present, key=sample.count)


def _parse(text: str, delimiter: str, name: str, strict: bool = False) -> Grid:
    csv.field_size_limit(max(limits.FILE.most, csv.field_size_limit()))  # a cell may be a stream
    if '" ' in text:  # a stray space after a closing quote
        gap = "\n" + re.escape(delimiter)
        text = re.sub(rf'"(?<=[^"{gap}]") +(?=[{gap}]|\Z)', '"', text)
    source = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")  # a quarter of StringIO's memory
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=strict)
    cells: list[str] = []
    starts, ends = array("q", [0]), array("q", [0])
    try:
        for row in reader:
            cells += row
            starts.append(len(cells))
            ends.append(reader.line_num)
    except csv.Error:
        raise WuglabError(
            f"{name}, line {ends[-1] + 1}: a quotation mark opens a cell and does not close it. "
            'To keep the mark, double it and quote the whole cell: """ba".'
        ) from None
    strip = trim if any(each in text for each in INVISIBLE) else str.strip
    return Grid(list(map(strip, cells)), np.array(starts), np.array(ends[:-1], int) + 1)


def read_worksheet(path: Path, sheet: str | None, wanted: Sequence[str]) -> Grid:
    """The cells of `sheet`; by default, of the one sheet that has data or the wanted columns."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    data = io.BytesIO(read_bytes(path))
    try:
        _check_unpacked_size(data, path.name)
        data.seek(0)
        book = CalamineWorkbook.from_filelike(data)
        if sheet is None:
            names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        elif not (names := [name for name in book.sheet_names if key_of(name) == key_of(sheet)]):
            raise WuglabError(f"{path.name}: no sheet `{sheet}`. {hint(sheet, book.sheet_names)}")
        sheets = {n: _values(book.get_sheet_by_name(n, load_merged_cells=True)) for n in names}
    except WuglabError:
        raise
    except (CalamineError, *DAMAGE):
        raise WuglabError(
            f"{path.name}: this is not an xlsx workbook, or it is damaged or has a password. "
            "Save it again as xlsx or CSV."
        ) from None
    grids = {name: _grid_of(rows) for name, rows in sheets.items() if rows}
    fitting = {name: grid for name, grid in grids.items() if grid.names(wanted)} or grids
    if len(fitting) > 1:
        raise WuglabError(f"{path.name}: several sheets hold data. Set `sheet`. {hint('', grids)}")
    return next(iter(fitting.values()), _grid_of([]))


def _check_unpacked_size(data: io.BytesIO, name: str) -> None:
    with zipfile.ZipFile(data) as archive:
        parts = archive.infolist()
        limits.FILE.check(sum(part.file_size for part in parts), f"{name}: unpacked, the workbook")
        for part in parts:
            with archive.open(part) as xml:
                corner = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', xml.read(4096))
            if corner:  # calamine fills in the whole rectangle, however few cells are used
                width = sum((c - 64) * 26**place for place, c in enumerate(corner[1][::-1]))
                fix = f"Delete the stray cells up to {corner[1].decode()}{corner[2].decode()}."
                limits.TABLE.check(width * int(corner[2]), f"{name}: a sheet", fix)


def _values(sheet: "CalamineSheet") -> list[list[Any]]:
    rows = sheet.to_python(skip_empty_area=False)
    # A cell merged downwards labels every row beside it, but only the first stores its value.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _grid_of(rows: Sequence[Sequence[object]]) -> Grid:
    values = [value for row in rows for value in row]
    dates = [at for at, value in enumerate(values) if type(value) in DATES]
    starts = offsets_of([len(row) for row in rows])
    return Grid(list(map(as_text, values)), starts, np.arange(1, len(rows) + 1), dates)

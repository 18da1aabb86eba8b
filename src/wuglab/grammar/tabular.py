"""Weighted rules in columns: weight, left side, right side and a word-order switch."""

import csv
import re
from collections.abc import Sequence
from itertools import dropwhile

from wuglab.errors import WuglabError, hint
from wuglab.grammar.grammar import Lexical, Rule
from wuglab.grammar.lines import EMPTY, NUMBER, Line, check_size, fault, read_weight

HEADER = re.compile(r"(?i)(rule )?(weights?|w|p|prob\w*|freq\w*|counts?)")
COLUMNS = "Give a weight, a left side, a right side and perhaps a switch, with tabs between."


def read_tabular(lines: list[Line], switches: Sequence[int]) -> tuple[list[Rule], str | None]:
    """The rules, and the start symbol."""
    separator = next((s for s in "\t;," if 2 * sum(s in x for _, x in lines) >= len(lines)), "\t")
    rows = [(number, cells) for number, line in lines if (cells := _cells(line, separator, number))]
    rows = list(dropwhile(lambda row: _heading(row[1]), rows))
    whole = [cells for _, cells in rows if len(cells) > 2]
    check_size((cells[1] for cells in whole), (cells[2] for cells in whole))
    entries, known = [], set()
    for number, cells in rows:
        if not 3 <= len(cells) <= 4 or not all(cells) or len(cells[1].split()) > 1:
            raise fault(number, f"this is not a rule. {COLUMNS} An empty right side is `ε`.")
        right = [symbol for symbol in cells[2].split() if symbol not in EMPTY]
        if bare := {"#", "|"}.intersection(right):
            fix = "Give each alternative and comment its own line. A token needs single quotes."
            raise fault(number, f"`{min(bare)}` would be read as a token. {fix}")
        switch = None
        if len(cells) == 4:
            if not (written := re.fullmatch(r"([0-9]{1,9})([.,]0*)?", cells[3])):
                raise fault(number, f"the switch `{cells[3][:40]}` is not a number. {COLUMNS}")
            known.add(switch := int(written[1]))
        entries.append((cells[1], right, read_weight(cells[0], number), number, switch))
    if unknown := [switch for switch in switches if switch not in known]:
        choices = ", ".join(map(str, sorted(known))) or "none"
        raise WuglabError(f"no rule has switch {unknown[0]}. The grammar's switches: {choices}.")

    names = dict.fromkeys(left for left, *_ in entries)
    tokens = {s: _token(s) for _, right, *_ in entries for s in right if s not in names}
    # A symbol without a rule is a token, so only its spelling can betray a mistyped non-terminal.
    capitals = {symbol for symbol in tokens if symbol[0].isupper()}
    if 2 * len(capitals) <= len(tokens) and all(name[0].isupper() for name in names):
        for _, right, _, number, _ in entries:
            for symbol in (s for s in right if s in capitals):
                if len(right) > 1 or "_" in symbol or (len(symbol) > 1 and symbol.isupper()):
                    fix = f"{hint(symbol, names)} If it is a token, put it in single quotes."
                    raise fault(number, f"the non-terminal `{symbol}` has no rule. {fix}")
    rules = [
        Rule(left, tuple(tokens.get(s, s) for s in right), weight, number, switch)
        for left, right, weight, number, switch in entries
    ]
    return rules, "ROOT" if "ROOT" in names else None


def _cells(line: str, separator: str, number: int) -> list[str]:
    cells = line.split(separator)
    if '"' in line:  # a spreadsheet's quoting
        try:
            [cells] = csv.reader([line], delimiter=separator, strict=True)
        except csv.Error:
            raise fault(number, 'a `"` is out of place. Put tokens in single quotes.') from None
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _heading(cells: list[str]) -> bool:
    """A title or a header, but never a damaged rule."""
    first = "".join(cells[0].split()[:1])
    return bool(HEADER.fullmatch(cells[0])) or (len(cells) == 1 and not NUMBER.fullmatch(first))


def _token(symbol: str) -> Lexical:
    quoted = len(symbol) > 2 and symbol[0] == symbol[-1] == "'"
    return Lexical((symbol[1:-1] if quoted else symbol,))

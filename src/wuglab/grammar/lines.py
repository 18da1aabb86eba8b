"""What the notations share: numbered lines, and weights as people write them."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from wuglab import limits
from wuglab.errors import WuglabError
from wuglab.grammar.grammar import Lexical, Rule

Line = tuple[int, str]
NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?")
EMPTY = ("ε", "''", '""')


class Draft(NamedTuple):
    """A rule whose weight may be left out."""

    left: str
    right: tuple[str | Lexical, ...]
    weight: float | None
    line: int


def numbered(text: str) -> list[Line]:
    """The lines that are neither blank nor comments, counted as an editor counts them."""
    lines = enumerate(re.split(r"\r\n?|\n", text), 1)
    filled = ((number, line) for number, line in lines if line.strip()[:1] not in ("", "#"))
    kept = list(islice(filled, limits.RULES.most + 1))
    limits.RULES.check(len(kept), "The grammar")
    return kept


def check_size(lefts: Iterable[str], rights: Iterable[str]) -> None:
    """Making rules of a huge text takes seconds, so its sides are counted first."""
    limits.NON_TERMINALS.check(len(set(lefts)), "The grammar")
    limits.SYMBOLS.check(len(" ".join(rights).split(maxsplit=limits.SYMBOLS.most)), "The grammar")


def fault(line: int, message: str) -> WuglabError:
    return WuglabError(f"line {line}: {message}")


def read_weight(text: str, line: int) -> float:
    """A number with a decimal point or comma, in square brackets or bare."""
    text = text.removeprefix("[").removesuffix("]").strip()
    if not NUMBER.fullmatch(text):
        raise fault(line, f"the weight `{text[:40]}` is not a number. Write one such as 0.25.")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        readings = f"{text.replace(',', '')} or {text.replace(',', '.')}"
        raise fault(line, f"the weight `{text}` is ambiguous. Write {readings}.")
    return float(text.replace(",", "."))


def weighted(drafts: Iterable[Draft]) -> list[Rule]:
    """Equal weights where a left side has none. To weigh only some would be ambiguous."""
    rules, given = [], dict[str, bool]()
    for left, right, weight, line in drafts:
        if given.setdefault(left, weight is not None) != (weight is not None):
            raise fault(line, f"only some options of `{left}` have weights. Weigh all or none.")
        rules.append(Rule(left, right, 1.0 if weight is None else weight, line))
    return rules

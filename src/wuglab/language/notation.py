"""Rule notation, as papers write it: `A[i] X B[i]`, `B A X | X B A`."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cache
from math import isfinite
from typing import Any, Literal

from wuglab import limits
from wuglab.errors import WuglabError

SYNTAX = r"""
start: alternative ("|" alternative)*
alternative: element* [WEIGHT] [WHERE] | element* WHERE WEIGHT
element: [PART] (WORD | QUOTED | SLOT) [CLOSE] [TIMES]
WHERE.2: /where(\s+(and\s+)?\w+\s*(!=|≠)\s*\w+\s*,?)+/
PART.2: /(first|last|but_first|but_last)\(/
WORD: /[^\s|\[\]{}<>()'"][^\s|\[\]{}<>()]*(\[\w+\])?/
QUOTED: /'[^'\s]+'|"[^"\s]+"/
SLOT: /<\w+>/
CLOSE: ")"
TIMES: /\{[0-9]{1,30}\}/
WEIGHT: /\[[^\]]*\]/
%ignore /\s+/
"""

PARTS = {
    None: slice(None),
    "first": slice(1),
    "last": slice(-1, None),
    "but_first": slice(1, None),
    "but_last": slice(-1),
}


@dataclass(frozen=True)
class Element:
    kind: Literal["token", "symbol", "slot"]
    name: str
    index: str | None = None  # a variable such as `i`, or a member's number
    part: str | None = None  # a key of PARTS
    regions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Alternative:
    elements: tuple[Element, ...]
    weight: float = 1.0
    unequal: tuple[tuple[str, str], ...] = ()  # pairs of indices that must differ
    conditions: dict[str, str] = field(default_factory=dict, hash=False)
    text: str = ""

    @property
    def lone_indices(self) -> list[str]:
        """Variables that occur once, and so tie nothing together."""
        uses = Counter(e.index for e in self.elements if e.index and not e.index.isdecimal())
        uses.update(index for pair in self.unequal for index in pair)
        return [index for index, count in uses.items() if count == 1]

    def rename(self, indices: dict[str, str]) -> "Alternative":
        elements = (replace(e, index=indices.get(e.index or "", e.index)) for e in self.elements)
        return replace(self, elements=tuple(elements))


@cache
def _parser() -> Any:
    from lark import Lark

    return Lark(SYNTAX, parser="lalr", propagate_positions=True)


@cache
def parse(text: str) -> tuple[Alternative, ...]:
    """The alternatives of one rule."""
    from lark import UnexpectedInput

    try:
        tree = _parser().parse(text)
    except UnexpectedInput as error:
        rest = text[error.pos_in_stream or 0 :][:20]
        raise WuglabError(
            f"cannot read `{text[:80]}` at `{rest}`. Write a rule as in "
            "`A[i] X B[j] where i != j | 'Token' X{2} [0.5]`."
        ) from None
    endings = [{end.type: end for end in node.children[-2:] if end} for node in tree.children]
    if len({"WEIGHT" in ending for ending in endings}) > 1:
        raise WuglabError(f"in `{text[:80]}`, give every alternative a weight, or none.")
    alternatives = []
    for node, ending in zip(tree.children, endings, strict=True):
        written, weight, where = node.children[:-2], ending.get("WEIGHT"), ending.get("WHERE")
        elements: list[Element] = []
        for element in written:
            *atom, times = element.children
            count = int(times[1:-1]) if times else 1
            limits.SEQUENCE.check(len(elements) + count, "the rule")
            elements += [_element(*atom)] * count
        label = text[written[0].meta.start_pos : written[-1].meta.end_pos] if written else ""
        for stray in re.finditer(r"\b(\w+)\s*(?:[!=]?=|≠)\s*(\w+)", label):
            if set(stray.groups()) <= {element.index for element in elements}:
                raise WuglabError(
                    f"`{stray[0]}` would be read as tokens. Indices differ with "
                    "`where i != j` at the end; to make them equal, use one index."
                )
        unequal = tuple(re.findall(r"(\w+)\s*(?:!=|≠)\s*(\w+)", where or ""))
        alternatives.append(Alternative(tuple(elements), _weight(weight), unequal, text=label))
    return tuple(alternatives)


def _element(part: str | None, word: Any, close: str | None) -> Element:
    if bool(part) != bool(close):
        raise WuglabError(f"the brackets around `{word}` do not match.")
    name, _, index = str(word).removesuffix("]").partition("[")
    if word.type == "WORD" and name[0].isupper():
        return Element("symbol", name, index or None, part[:-1] if part else None)
    if part or (word.type == "WORD" and index):
        raise WuglabError(f"`{word}` is not a class or rule: their names begin with a capital.")
    if word.type == "WORD":
        return Element("token", name)
    return Element("slot" if word.type == "SLOT" else "token", word[1:-1])


def _weight(written: str | None) -> float:
    try:
        weight = float(written[1:-1]) if written else 1.0
    except ValueError:
        weight = -1
    if weight < 0 or not isfinite(weight):
        raise WuglabError(f"`{written}` is no weight. An index follows its class without a space.")
    return weight

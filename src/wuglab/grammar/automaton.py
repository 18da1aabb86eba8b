"""Finite-state automata: `start 1`, `end 3 4`, and one `from token to [weight]` a line."""

import re

from wuglab.errors import WuglabError
from wuglab.grammar.grammar import Lexical, Rule
from wuglab.grammar.lines import EMPTY, Draft, Line, check_size, fault, read_weight, weighted

FIELD = re.compile(r"\[[^][]*\]|\S+")


def read_automaton(lines: list[Line]) -> tuple[list[Rule], str | None]:
    """A right-linear grammar with a non-terminal for each state, and the start state."""
    firsts = (line.split(maxsplit=1)[0] for _, line in lines)
    check_size((first for first in firsts if first.lower() not in ("start", "end")), ())
    start = None
    arcs: list[Draft] = []
    ends: list[Draft] = []
    for number, line in lines:
        first, *fields = FIELD.findall(line)
        if first.lower() == "start":
            if len(fields) != 1 or start is not None:
                raise fault(number, "there should be one start state. Write `start 1`, once.")
            start = fields[0]
        elif first.lower() == "end":
            for before, field in zip(["[", *fields], fields, strict=False):
                if field.startswith("[") and not before.startswith("["):
                    ends[-1] = ends[-1]._replace(weight=read_weight(field, number))
                else:
                    ends.append(Draft(field, (), None, number))
        elif len(fields) in (2, 3):
            token, target, *weight = fields
            right = (target,) if token in EMPTY else (Lexical((token,)), target)
            arcs.append(
                Draft(first, right, read_weight(weight[0], number) if weight else None, number)
            )
        else:
            raise fault(number, "this is not a transition. Write `from token to`, as in `1 ki 2`.")
    if start is None or not ends:
        raise WuglabError("an automaton needs a line like `start 1` and a line like `end 3 4`.")

    entered, left = {start} | {arc.right[-1] for arc in arcs}, {d.left for d in arcs + ends}
    for arc in arcs:
        if arc.right[-1] not in left:
            fix = "Add a transition from it, or list it after `end`."
            raise fault(arc.line, f"state `{arc.right[-1]}` leads nowhere. {fix}")
    for draft in arcs + ends:
        if draft.left not in entered:
            raise fault(draft.line, f"nothing leads to state `{draft.left}`. Check its spelling.")
    return weighted(arcs + ends), start

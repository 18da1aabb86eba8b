"""NLTK's notation for CFGs and PCFGs: `NP -> Det N [0.9] | 'John' [0.1]`."""

import re
from collections.abc import Iterator
from functools import cache
from typing import cast

from lark import Lark, ParseTree, Token, UnexpectedCharacters, UnexpectedInput

from wuglab import limits
from wuglab.grammar.grammar import Lexical, Rule
from wuglab.grammar.lines import Draft, Line, check_size, fault, read_weight, weighted

QUOTED = r"""'[^'\n]*'|"[^"\n]*\""""


@cache
def _parser() -> Lark:
    # NAME is NLTK's, but stops at an arrow, so that `S->NP VP` reads as meant.
    syntax = rf"""
        start: NAME _ARROW option ("|" option)*
        option: (NAME | TOKEN | WEIGHT)*
        NAME: /[\w\/](?:(?!->)[\w\/^<>\u0300-\u036f-])*/
        _ARROW: "->" | "→"
        TOKEN: /{QUOTED}/
        WEIGHT: /\[[^\]]*\]/
        %ignore /\s+/
    """
    return Lark(syntax, parser="lalr", lexer="basic")


def read_arrows(lines: list[Line]) -> tuple[list[Rule], str | None]:
    """The rules, and the start symbol if `%start` names it."""
    lines = list(_joined(lines))
    bare = re.sub(QUOTED, " t ", "\n".join(line for _, line in lines))
    limits.RULES.check(bare.count("|") + bare.count("->") + bare.count("→"), "The grammar")
    check_size(re.findall(r"(?m)^(\S+?)\s*(?:->|→)", bare), [bare])
    drafts, start = [], None
    for number, line in lines:
        if line.startswith("%"):
            if not (directive := re.fullmatch(r"%\s*start\s+(\S+)", line)):
                raise fault(number, "the only directive is `%start` and one symbol.")
            start = directive[1]
            continue
        try:
            tree = _parser().parse(line)
        except UnexpectedInput as error:
            raise fault(number, _explain(error)) from None
        left, *options = tree.children
        drafts += [_draft(str(left), cast(ParseTree, option), number) for option in options]
    return weighted(drafts), start


def _joined(lines: list[Line]) -> Iterator[Line]:
    """A line continues after a backslash, and a line that begins with a bar continues the last."""
    statements: list[tuple[int, list[str]]] = []
    continues = False
    for number, line in lines:
        line = line.strip()
        if not (continues or (statements and line.startswith("|"))):
            statements.append((number, []))
        continues = line.endswith("\\") and "#" not in re.sub(QUOTED, "", line)
        code = re.sub(f"({QUOTED})|#.*", r"\1", line) if "#" in line else line
        statements[-1][1].append(code.removesuffix("\\") if continues else code)
    return ((number, " ".join(parts).strip()) for number, parts in statements)


def _draft(left: str, option: ParseTree, line: int) -> Draft:
    parts = cast(list[Token], option.children)
    weights = [read_weight(str(part), line) for part in parts if part.type == "WEIGHT"]
    if len(weights) > 1:
        raise fault(line, "one option has two weights. Put `|` between options.")
    right = [
        str(part) if part.type == "NAME" else Lexical((part[1:-1],))
        for part in parts
        if part.type == "NAME" or (part.type == "TOKEN" and len(part) > 2)
    ]
    return Draft(left, tuple(right), weights[0] if weights else None, line)


def _explain(error: UnexpectedInput) -> str:
    if not isinstance(error, UnexpectedCharacters):
        return "a rule is one name, `->` and options between bars. Write `S -> NP VP | 'word'`."
    if error.char in "'\"[":
        return f"the `{error.char}` at column {error.column} is never closed. Close it."
    if error.char in "‘’“”":
        return f"`{error.char}` is a curly quotation mark. Use straight ones."
    return (
        f"unexpected {error.char!r} at column {error.column}. "
        "Put tokens in quotes, and `->` after the left side."
    )

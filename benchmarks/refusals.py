"""Input past each limit, given to `wuglab run` under a memory cap of 2 GB. Needs Linux.

python benchmarks/refusals.py [words that choose cases]
"""

import resource
import subprocess
import sys
import time
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import tomli_w
import xlsxwriter

from wuglab import limits

CAP = 2_000_000_000
SMALL = {
    "participants": 1,
    "exposure": {"data": ["a b", "b a"]},
    "learners": {"ngram": {}},
    "tasks": {"mean_score": {"items": "exposure"}},
}
FORMS = (
    ("a.txt", "", "w{}\n"),
    ("a.csv", "item,n\n", "w{},1\n"),
    ("a.jsonl", "", '{{"item":"w{}"}}\n'),
)
NESTED = "S -> 'a' S 'b' [0.4] | 'a' 'b' [0.6]\n"


def saved(name, text):
    Path(name).write_text(text)
    return name


def heard(name, text, **layout):
    return {"exposure": {"file": saved(name, text), **layout}}


def distinct(count, form="w{}\n"):
    return "".join(map(form.format, range(count)))


def listed(name, header, count, form):
    return heard(name, header + distinct(count, form))


def workbook(count):
    with xlsxwriter.Workbook("a.xlsx", {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for row, cell in enumerate(["item", *distinct(count).split()]):
            sheet.write_string(row, 0, cell)
    return {"exposure": {"file": "a.xlsx"}}


def grammar(text, count=10, **language):
    return {"language": {"grammar": saved("a.cfg", text), **language}, "exposure": {"count": count}}


def rules(rule, size=2, **exposure):
    language = {"classes": {"X": {"size": size}}, "rules": {"S": rule}}
    return {"language": language, "exposure": exposure}


def tested(learner, item, task="mean_score", **settings):
    return {"learners": {learner: settings}, "tasks": {task: {"file": saved("b.txt", item)}}}


def pairs(count):
    sides = {side: {"file": saved("b.txt", "a b\n" * count)} for side in ("target", "foil")}
    return {"items": sides, "tasks": {"forced_choice": {side: side for side in sides}}}


def cases():
    """The limit, a description, and what makes the experiment."""
    yield "FILE", "text", lambda: heard("a.txt", "abcdefghi\n" * 20_000_001)
    yield "EXPERIMENT_FILE", "a long note", lambda: {"description": "x" * 20_000_001}
    yield "GRAMMAR_FILE", "text", lambda: grammar("S -> 'a'\n" * 1_200_000)
    yield "RULES", "lines", lambda: grammar(distinct(200_001, "S -> 'w{}'\n"))
    yield "RULES", "options", lambda: grammar("S -> 'a'" + distinct(700_000, " | 'w{}'"))
    yield "RULES", "shared indices", lambda: rules("X[i] X[j] X[i] X[j]", 1000, count=10)
    yield "NON_TERMINALS", "arrows", lambda: grammar(distinct(190_000, "N{} -> 'a'\n"))
    yield "NON_TERMINALS", "columns", lambda: grammar(distinct(190_000, "1\tN{}\ta\n"))
    yield (
        "NON_TERMINALS",
        "states",
        lambda: grammar(
            "start 0\nend 190000\n" + "".join(f"{n} a {n + 1}\n" for n in range(190_000))
        ),
    )
    yield "SYMBOLS", "arrows", lambda: grammar(("S ->" + " A" * 5000 + "\n") * 900 + "A -> 'a'")
    yield "SYMBOLS", "columns", lambda: grammar(("1\tS\t" + "a " * 5000 + "\n") * 900)
    yield (
        "RECURSION",
        "a ring",
        lambda: grammar("".join(f"N{n} -> 'a' N{(n + 1) % 4000} | 'b'\n" for n in range(4000))),
    )
    yield "DERIVATION", "a loop", lambda: grammar("S -> S [0.999999] | 'a' [0.000001]")
    yield "DERIVATIONS", "a loop", lambda: grammar("S -> S [0.999] | 'a' [0.001]", 10**7)
    yield "NESTING", "`max_depth`", lambda: grammar(NESTED, max_depth=51)
    yield "SEQUENCE", "a rule", lambda: rules("X{10001}", count=10)
    yield "SEQUENCE", "a grammar", lambda: grammar("S -> 'a' S [0.99999] | 'a' [0.00001]")
    yield "STRINGS", "a rule", lambda: rules("X X X X", 32)
    yield "VOCABULARY", "a class", lambda: rules("X", 500_001, count=10)
    for count in (500_001, 4_900_000):
        for name, header, form in FORMS:
            make = partial(listed, name, header, count, form)
            yield "VOCABULARY", f"{count:,} rows of {name[2:]}", make
    yield "ROWS", "csv", partial(listed, "a.csv", "item\n", 10**7, "w{}\n")
    yield (
        "TABLE",
        "ragged csv",
        lambda: heard(
            "a.csv", "item" + distinct(1000, ",c{}") + "\n" + "a\n" * 60_000, column="item"
        ),
    )
    yield "VOCABULARY", "500,001 rows of xlsx", lambda: workbook(500_001)
    yield "TOKENS", "text", lambda: heard("a.txt", "a b\n" * 25_000_001)
    yield "TOKENS", "csv", lambda: heard("a.csv", "item\n" + "a b\n" * 25_000_001)
    yield "TOKENS", "characters", lambda: heard("a.txt", "ab" * 25_000_001, split="characters")
    yield "TOKENS", "a draw", lambda: rules("X X", count=25_000_001)
    yield (
        "MEMORIES",
        "`decay`",
        lambda: (
            grammar(NESTED)
            | tested("lossy_context", "a " * 200 + "b " * 200, decay=0.1, noise="erasure")
        ),
    )
    yield "PAIRS", "2,237 of each", lambda: pairs(2237)
    yield "PAIRS", "500,000 of each", lambda: pairs(500_000)
    yield (
        "OBSERVER_STATES",
        "a long rule",
        lambda: (
            grammar(NESTED + "S -> " + distinct(2100, "'w{}' ") + "[0.1]")
            | {"learners": {"ideal": {}}}
        ),
    )
    yield "CHART", "an item", lambda: grammar(NESTED) | tested("ideal", "a " * 251 + "b " * 251)
    yield (
        "OUTPUTS",
        "`accuracy`",
        lambda: rules("X", 20_000, count=10) | tested("srn", "x1 x2\n" * 2000, "accuracy"),
    )
    yield (
        "OUTPUTS",
        "`hidden_states`",
        lambda: tested("srn", "a b " * 30_000, "hidden_states", hidden=2000),
    )
    yield (
        "NGRAMS",
        "a stream",
        lambda: heard("a.txt", "a b " * 10_000) | {"learners": {"ngram": {"context": "unlimited"}}},
    )
    yield (
        "CONTEXT",
        "the exposure",
        lambda: heard("a.txt", "a b " * 2001) | {"learners": {"gru": {}}},
    )
    yield "CONTEXT", "an item", lambda: tested("transformer", "a b " * 2001)
    yield "WEIGHTS", "an LSTM", lambda: {"learners": {"lstm": {"hidden": 4000}}}
    yield "CELLS", "two factors", lambda: {"factors": {n: list(range(142)) for n in "ab"}}
    yield "JOBS", "participants", lambda: {"participants": 1_000_001}


def refuse(experiment):
    """The seconds taken, and the message."""
    saved("a.toml", tomli_w.dumps(SMALL | experiment))
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "wuglab", "run", "a.toml"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
        capture_output=True,
        text=True,
    )
    return time.perf_counter() - start, done.stderr


if __name__ == "__main__":
    print("| limit | input | time |\n" + "| --- " * 3 + "|")
    for name, what, make in cases():
        if all(word in f"{name} {what}" for word in sys.argv[1:]):
            limit = getattr(limits, name)
            with TemporaryDirectory() as folder, chdir(folder):
                seconds, message = refuse(make())
                trained = Path("results").exists()
            right = f"{limit.most:,} {limit.unit}" in message and not trained
            outcome = f"{seconds:.2f} s" + f" (not refused so: {message[-200:]!r})" * (not right)
            print(f"| {limit.unit} | {what} | {outcome} |", flush=True)

"""Reading human data, and matching its rows to a run's conditions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wuglab.columns import ITEMS, ORDER, RESPONSES
from wuglab.errors import WuglabError, hint
from wuglab.files.grid import key_of
from wuglab.files.tables import Table
from wuglab.results import trials
from wuglab.results.values import Values, matching
from wuglab.wording import counted, listing

CORRECT = ("correct", "accuracy", "proportion_correct")
LISTENING = ("listening_time", "looking_time")
VALUES = ("mean", "value", *CORRECT, *LISTENING, "proportion", "endorsed", "response", "rating")
PARTICIPANTS = ("participant", "subject", "participant_id", "subject_id", "id")


@dataclass(frozen=True)
class Human:
    rows: pd.DataFrame  # condition, participant, value
    model: pd.DataFrame  # learner, condition, cell, value, measure, familiar
    scale: str  # "proportion", "seconds" or "other"
    reading: str  # how the file was understood

    @property
    def listening(self) -> bool:
        return self.scale == "seconds"


def match(
    table: Table,
    values: Values,
    task: str | None,
    by: Sequence[str],
    column: str | None,
    scale: str | None,
) -> Human:
    """Rows are matched on each column that is a factor, `task`, or a condition of the items."""
    column = column or next(filter(table.find, VALUES), None)
    if column is None:
        raise WuglabError(
            f"{table.name}: no column of results. Call it `mean`, or name it with `--value`."
        )
    who = next(filter(table.find, PARTICIPANTS), None)
    numbers = table.numbers(column, missing=bool(who))  # a trial may have had no response
    tasks = _tasks(table, values, task)
    factors, labels, keys = _keys(table, values, tasks, by, column)
    if labels:
        held = {f: level for f, level in values.record.baseline.items() if f not in factors}
        model = _from_trials(values, {"task": tasks, **held}, correct=table.find(column) in CORRECT)
    else:
        model = values.select({"task": tasks}, every=keys)
    ours = pd.DataFrame({key: list(map(_text, model[key])) for key in keys}, model.index)
    theirs = pd.DataFrame({key: list(map(_text, table.column(key))) for key in keys})
    if "condition" in keys and not labels:  # `words` stands for `set=words`
        full = {
            label.rpartition("=")[2]: label for label in ours["condition"] if label.count("=") == 1
        }
        theirs["condition"] = [full.get(label, label) for label in theirs["condition"]]
    names, known = _names(theirs), _names(ours)
    _refuse_unmatched(table, names, set(known))
    model = model.assign(condition=known, cell=_names(ours[factors]) if factors else "")
    means = model.groupby(["learner", "condition"], sort=False, observed=True).agg(
        value=("value", lambda v: v.mean(skipna=False)),
        **{c: (c, "first") for c in ("cell", "measure", "familiar")},
    )
    if scale is None:
        proportions = (model["measure"] == "proportion").all()
        scale = (
            "seconds"
            if table.find(column) in LISTENING
            else "proportion"
            if proportions
            else "other"
        )
    if scale == "percent":
        numbers, scale = numbers / 100, "proportion"
    if scale == "proportion":
        _refuse_percentages(table, column, numbers)
    rows = pd.DataFrame(
        {"condition": names, "participant": table.column(who) if who else "", "value": numbers}
    )
    pooled = [
        f
        for f, levels in values.record.factors.items()
        if len(levels) > 1 and f not in (*factors, *values.record.baseline)
    ]
    reading = f"Compared `{column}` with {listing(tasks)}, by {listing(keys)}"
    reading += f", averaged over {listing(pooled)}" * bool(pooled) + "."
    if missed := int(np.isnan(numbers).sum()):
        reading += f" {counted(missed, 'trial')} had no response."
    return Human(rows.dropna(), means.reset_index().astype({"learner": str}), scale, reading)


def _keys(
    table: Table, values: Values, tasks: list[str], by: Sequence[str], column: str
) -> tuple[list[str], list[str], list[str]]:
    """The factors to match on, the columns of trials, and all keys together."""
    offered = {n for entry in values.record.entries if entry.task in tasks for n in entry.columns}
    offered -= {*ORDER, *RESPONSES, table.find(column)}
    possible = list(dict.fromkeys(["task", *values.factors, *sorted(offered), "condition"]))
    for name in by:
        if key_of(name) not in map(key_of, possible):
            raise WuglabError(
                f"this run has no factor or condition `{name}`. {hint(name, possible)}"
            )
    keys = (
        [name for name in possible if key_of(name) in map(key_of, by)]
        if by
        else list(filter(table.find, possible))
    )
    if not by and offered.intersection(keys) - ITEMS:  # conditions come before single items
        keys = [key for key in keys if key not in ITEMS]
    labels = [key for key in keys if key in offered]
    keys = [key for key in keys if key != "condition" or key in labels or not labels]
    for factor, levels in values.record.factors.items() if not by else ():
        for other in table.columns.keys() - {*map(key_of, keys), *PARTICIPANTS, table.find(column)}:
            if (
                factor not in keys
                and len(levels) > 1
                and set(map(_text, set(table.columns[other]))) == set(map(_text, levels))
            ):
                raise WuglabError(
                    f"{table.name}: `{other}` has the levels of the factor `{factor}`."
                    " Rename it, or say what to match on with `--by`."
                )
    if not keys:
        known = listing([f"`{name}`" for name in possible], 10)
        raise WuglabError(
            f"{table.name}: no column says which condition a row is. This run has {known}."
        )
    return [key for key in keys if key in values.factors], labels, keys


def _refuse_percentages(table: Table, column: str, numbers: np.ndarray) -> None:
    if len(outside := np.flatnonzero((numbers < 0) | (numbers > 1))):
        found = listing(
            [f"{numbers[row]:g} ({table.unit} {table.lines[row]})" for row in outside], 4
        )
        raise WuglabError(
            f"{table.name}: `{column}` should hold proportions from 0 to 1, but has {found}.\n"
            "If these are percentages, pass `--scale percent`; if times, `seconds`;"
            " if ratings, `other`."
        )


def _tasks(table: Table, values: Values, task: str | None) -> list[str]:
    ran = list(values.headline["task"].unique())
    if task is not None and task not in ran:
        raise WuglabError(f"this run has no task `{task}`. {hint(task, ran)}")
    if task is None and len(ran) > 1 and not table.find("task"):
        declared = {r.task for r in values.record.references if r.kind == "human"}
        if len(declared) != 1:
            raise WuglabError(
                f"this run has several tasks: {listing(ran, 8)}. Choose one with `--task`."
            )
        return list(declared)
    return [task] if task else ran


def _from_trials(values: Values, where: dict, correct: bool) -> pd.DataFrame:
    sittings = matching(values.main_sittings, where)
    rows = trials.frame(values, sittings).astype({"learner": str, "task": str})
    if "endorsed" in rows and not correct:
        rows["value"] = rows["endorsed"].fillna(rows["value"])
    rows["value"] = rows["value"].where(np.isfinite(rows["value"]))
    scales = sittings[["learner", "task", "measure", "familiar"]].drop_duplicates(
        ["learner", "task"]
    )
    return rows.merge(scales, on=["learner", "task"], suffixes=("_item", ""))


def _text(level: object) -> str:
    """A level as it may be typed: 4, 4.0 and 4,0 are one number, and so are TRUE and true."""
    text = " ".join(str(level).split())
    if text.casefold() in ("true", "false"):
        return text.casefold()
    whole, point, fraction = text.replace(",", ".").partition(".")
    if point and whole.lstrip("-").isdecimal() and fraction.isdecimal():
        return f"{whole}.{fraction.rstrip('0')}".removesuffix(".")
    return text


def _names(levels: pd.DataFrame) -> list[str]:
    columns = [
        [f"{key} {level}" if key != "condition" else level for level in levels[key]]
        for key in levels
    ]
    return [", ".join(parts) for parts in zip(*columns, strict=True)]


def _refuse_unmatched(table: Table, names: Sequence[str], known: set[str]) -> None:
    unmatched: dict[str, int] = {}
    for name, line in zip(names, table.lines.tolist(), strict=True):
        if name not in known:
            unmatched.setdefault(name, line)
    if unmatched:
        found = listing([f"`{name}` ({table.unit} {line})" for name, line in unmatched.items()], 8)
        has = listing(
            [f"`{name}`" for name in sorted(known - {""}, key=lambda name: (len(name), name))], 8
        )
        raise WuglabError(
            f"{table.name}: the run has no condition {found}.\n"
            f"It has {has}. Correct or remove those rows, or run those levels."
        )

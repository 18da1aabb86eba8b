"""Reading human data, and matching its rows to a run's conditions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError
from wuglab.files.tables import Table
from wuglab.results import trials
from wuglab.results.people.keys import PARTICIPANTS, keys_of, level_text, tasks_of
from wuglab.results.values import MAIN_RUN, Values, matching
from wuglab.wording import counted, listing

CORRECT = ("correct", "accuracy", "proportion_correct")
LISTENING = ("listening_time", "looking_time")
VALUES = ("mean", "value", *CORRECT, *LISTENING, "proportion", "endorsed", "response", "rating")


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
    numbers = table.numbers(column, responses=bool(who))  # a trial may have had no response
    tasks = tasks_of(table, values, task)
    factors, labels, keys = keys_of(table, values, tasks, by, column)
    if labels:
        held = {f: level for f, level in values.record.baseline.items() if f not in factors}
        held |= {label: usual for label, usual in MAIN_RUN.items() if label not in keys}
        model = _from_trials(values, {"task": tasks, **held}, correct=table.find(column) in CORRECT)
    else:
        model = values.select({"task": tasks}, every=keys)
    ours = pd.DataFrame({key: list(map(level_text, model[key])) for key in keys}, model.index)
    theirs = pd.DataFrame({key: list(map(level_text, table.column(key))) for key in keys})
    if "condition" in keys and not labels:  # `words` stands for `set=words`
        single = {label for label in ours["condition"] if label.count("=") == 1}
        uses = Counter(label.partition("=")[2] for label in single)
        full = {level: label for label in single if uses[level := label.partition("=")[2]] == 1}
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
    reading = f"Compared `{column}` with {listing(tasks)}, by {listing(keys)}"
    for contrasted in (values.record.tasks[name].difference for name in tasks):
        for name, levels in contrasted.items():
            if table.find(name):
                if len(tasks) > 1 or scale == "seconds":
                    raise WuglabError(
                        f"{table.name}: to subtract the levels of `{name}`, as the contrast does, "
                        "choose one `--task` and pass `--scale other`."
                    )
                rows, scale = _subtracted(table, rows, name, levels), "other"
                reading += f", as {name} {levels[0]} minus {levels[1]}"
    pooled = [
        f
        for f, levels in values.record.factors.items()
        if len(levels) > 1 and f not in (*factors, *values.record.baseline)
    ]
    reading += f", averaged over {listing(pooled)}" * bool(pooled) + "."
    if not who and (repeats := int(rows["condition"].duplicated().sum())):
        reading += (
            f" {counted(repeats, 'row')} shared a condition with another, so their mean was taken."
        )
    if missed := int(np.isnan(numbers).sum()):
        reading += f" {counted(missed, 'trial')} had no response."
    return Human(rows.dropna(), means.reset_index().astype({"learner": str}), scale, reading)


def _subtracted(table: Table, rows: pd.DataFrame, name: str, levels: list[str]) -> pd.DataFrame:
    """Each participant's difference between two levels, in each condition."""
    sides = np.array(list(map(level_text, table.column(name))))
    first, second = (
        rows[sides == level_text(level)]
        .groupby(["condition", "participant"], sort=False)["value"]
        .mean()
        for level in levels
    )
    differences = (first - second).dropna()
    if set(rows["condition"]) - set(differences.index.get_level_values("condition")):
        raise WuglabError(
            f"{table.name}: the task subtracts {name} `{levels[1]}` from `{levels[0]}`, so each "
            "condition needs both, from the same participant."
        )
    return differences.reset_index()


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


def _from_trials(values: Values, where: dict, correct: bool) -> pd.DataFrame:
    sittings = matching(values.sittings, where)
    rows = trials.frame(values, sittings).astype({"learner": str, "task": str})
    rows["checkpoint"] = rows["checkpoint"].astype(object).fillna("end")
    if "endorsed" in rows and not correct:
        rows["value"] = rows["endorsed"].fillna(rows["value"])
    rows["value"] = rows["value"].where(np.isfinite(rows["value"]))
    scales = sittings[["learner", "task", "measure", "familiar"]].drop_duplicates(
        ["learner", "task"]
    )
    return rows.merge(scales, on=["learner", "task"], suffixes=("_item", ""))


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

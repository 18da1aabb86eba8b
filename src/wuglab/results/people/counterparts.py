"""The learners' values that answer to people's."""

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError
from wuglab.files.tables import Table
from wuglab.results import trials
from wuglab.results.values import MAIN_RUN, Values, matching

CORRECT = ("correct", "accuracy", "proportion_correct")
ENDORSED = ("endorsed", "response", "rating")


def counterparts(
    table: Table, values: Values, tasks: list[str], keys: list[str], by_item: bool, column: str
) -> pd.DataFrame:
    """Endorsements or accuracy, as people's `column` is; from trials, if matched `by_item`."""
    endorses = any("endorsed" in e.columns for e in values.record.entries if e.task in tasks)
    if "condition" in keys and not by_item:
        if endorses and column in CORRECT:
            raise WuglabError(
                f"{table.name}: this task's values by `condition` are endorsements, not "
                f"`{column}`. Give each of the items' conditions its own column, such as `set`."
            )
    elif by_item or (endorses and column in ENDORSED):
        held = {
            k: level for k, level in (values.record.baseline | MAIN_RUN).items() if k not in keys
        }
        return _from_trials(values, {"task": tasks, **held}, correct=column in CORRECT)
    return values.select({"task": tasks}, every=keys)


def condition_means(model: pd.DataFrame, values: Values) -> pd.DataFrame:
    """Each participant of each cell weighs the same, however many trials they had."""
    for more in (["task", *values.factors, "participant"], []):
        groups = model.groupby(["learner", "condition", *more], sort=False, observed=True)
        own = groups["value"]
        model = groups[["_cell", "measure", "familiar"]].first()
        model = model.assign(value=own.mean().where(own.count() == own.size())).reset_index()
    return model.astype({"learner": str}).rename(columns={"_cell": "cell"})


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

"""The reference values that an experiment file declares, and each learner's fit to them."""

import numpy as np
import pandas as pd

from wuglab.results.statistics import correlation
from wuglab.results.values import Values


def reference_fits(values: Values) -> pd.DataFrame:
    """Correlations with each reference of three rows or more, beside published ones."""
    fits = []
    for reference in values.record.references:
        if reference.scale != "same" or len(reference.values) < 3:
            continue
        theirs = np.array([row["mean"] for row in reference.values], float)
        cells = [
            values.select({"task": reference.task} | {k: v for k, v in row.items() if k != "mean"})
            for row in reference.values
        ]
        for learner in values.headline["learner"].unique():
            own = [cell.loc[cell["learner"] == learner, "value"] for cell in cells]
            ran = np.array([len(rows) > 0 for rows in own])
            ours = np.array([rows.mean(skipna=False) for rows in own])
            if ran.sum() >= 3:
                published = reference.correlations.get(learner, np.nan)
                fits.append(
                    (
                        reference.label,
                        learner,
                        ran.sum(),
                        *correlation(ours[ran], theirs[ran]),
                        published,
                    )
                )
        ran_learners = set(values.headline["learner"])
        fits += [
            (reference.label, f"{model} (not run)", len(theirs), np.nan, np.nan, np.nan, published)
            for model, published in reference.correlations.items()
            if model not in ran_learners
        ]
    table = pd.DataFrame(
        fits, columns=["data", "learner", "points", "r", "ci_low", "ci_high", "published r"]
    )
    return table if table["published r"].notna().any() else table.drop(columns="published r")

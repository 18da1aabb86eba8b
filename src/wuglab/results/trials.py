"""The long table of every trial, put together a piece at a time."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from wuglab.corpus import spans
from wuglab.results.statistics import crossed_half_width, summarise
from wuglab.results.values import MAIN_RUN, Values, level_column, matching
from wuglab.ties import difference

PIECE = 250_000  # trials held at a time
TEXT = pa.dictionary(pa.int32(), pa.string())


def pieces(values: Values, sittings: pd.DataFrame) -> Iterator[pa.Table]:
    """The trials of `sittings`, in an order that does not depend on how they were stored."""
    sittings = sittings.sort_values(["_group", "participant", "_rank"], kind="stable")
    files = {file: values.files[file] for file in sittings["_file"].unique()}
    fields = pa.unify_schemas([values.store.trial_schema(path) for path in files.values()])
    # Files may also hold tests that are not wanted, whose columns must leave no trace.
    used = {
        name
        for entry in sittings["_entry"].unique()
        for name in values.record.entries[entry].columns
    }
    order = dict.fromkeys(n for e in values.record.entries for n in e.columns if n in used)
    schema = pa.schema(fields.field(name) for name in order)
    labels = _labels(values)

    @lru_cache(maxsize=4)
    def read(file: int) -> pa.Table:
        table = values.store.trials(files[file])
        columns = [
            table[f.name] if f.name in table.schema.names else pa.nulls(len(table), f.type)
            for f in schema
        ]
        return pa.table(columns, schema=schema)

    for _, piece in sittings.groupby((sittings["_trials"].cumsum() - 1) // PIECE):
        counts = piece["_trials"].to_numpy()
        owner = np.repeat(np.arange(len(piece)), counts)
        rows, source = spans(piece["_first"].to_numpy(), counts), piece["_file"].to_numpy()[owner]
        by_file = np.argsort(source, kind="stable")
        present, starts = np.unique(source[by_file], return_index=True)
        parts = [
            read(f).take(part)
            for f, part in zip(present, np.split(rows[by_file], starts[1:]), strict=True)
        ]
        trials = pa.concat_tables(parts).take(np.argsort(by_file, kind="stable"))
        front = labels.take(piece["_entry"].to_numpy()[owner])
        checkpoints = pd.to_numeric(piece["checkpoint"], errors="coerce").to_numpy(float)[owner]
        columns = dict(zip(front.column_names, front.columns, strict=True)) | {
            "checkpoint": pa.array(checkpoints, from_pandas=True),
            "participant": piece["participant"].to_numpy()[owner],
            "trial": spans(np.ones_like(counts), counts),
        }
        for name, column in zip(trials.column_names, trials.columns, strict=True):
            columns[f"item_{name}" if name in columns else name] = column
        yield pa.table(columns)


def _labels(values: Values) -> pa.Table:
    entries = values.record.entries
    labels = {name: values.entries[name] for name in ("learner", "task", *values.factors)}
    for name in entries[0].counterbalance:
        labels[name] = level_column([entry.counterbalance[name] for entry in entries])
    labels |= {name: values.entries[name] for name in ("reading", "control")}
    return pa.table(
        {
            name: pa.array(column)
            if pd.api.types.is_numeric_dtype(column)
            else pa.array(list(map(str, column)), TEXT)
            for name, column in labels.items()
        }
    )


def write_parquet(values: Values, path: Path) -> None:
    tables = pieces(values, values.sittings)
    first = next(tables)
    # Without Arrow's own schema, text reads back as plain text instead of categories.
    with pq.ParquetWriter(path, first.schema, store_schema=False) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def flat(values: Values) -> Iterator[pa.Table]:
    """Trials of the main run, without the columns that CSV has no use for."""
    for table in pieces(values, values.main_sittings):
        yield table.drop_columns([c for c in (*MAIN_RUN, "state") if c in table.schema.names])


def frame(values: Values, sittings: pd.DataFrame) -> pd.DataFrame:
    return pa.concat_tables(pieces(values, sittings)).to_pandas()


def over_items(values: Values) -> pd.DataFrame:
    """Intervals over items, where everyone gets the same and the headline is their mean."""
    entries = values.record.entries
    valued = [
        n for n, entry in enumerate(entries) if entry.fixed_items and "value" in entry.columns
    ]
    sittings = matching(values.main_sittings, {"_entry": valued})
    keys = ["learner", "task", *values.factors]
    if sittings.empty:
        return pd.DataFrame()
    columns = chain(*(entries[number].columns for number in sittings["_entry"].unique()))
    sides = sorted({"target", "foil"}.intersection(columns))
    item = [*keys, "item", *sides]
    sums = [
        table.select([*item, "value"])
        .unify_dictionaries()
        .group_by(item, use_threads=False)
        .aggregate([("value", "sum"), ("value", "count")])
        for table in pieces(values, sittings)
    ]
    items = pa.concat_tables(sums).to_pandas()
    items = items.groupby(item, observed=True, sort=False, dropna=False).sum().reset_index()
    items["value"] = items["value_sum"] / items["value_count"]
    items["value"] = items["value"].where(np.isfinite(items["value"]))
    headline = summarise(values.headline, keys)
    text = dict.fromkeys(keys, str)
    found = summarise(items.assign(measure="", deterministic=False), keys).astype(text)
    if sides:
        half = np.fmax(found["ci_high"] - found["mean"], crossed_half_width(items, keys, sides))
        found = found.assign(ci_low=found["mean"] - half, ci_high=found["mean"] + half)
    found = (
        headline.astype(text)
        .reset_index(names="_index")
        .merge(found, on=keys, suffixes=("_people", ""))
    )
    found = found[(difference(found["mean"], found["mean_people"]) == 0) & (found["n"] > 1)]
    bounded = found["measure_people"] == "proportion"
    return headline.loc[found["_index"], keys].assign(
        n_items=found["n"].to_numpy(),
        mean=found["mean_people"].to_numpy(),
        item_ci_low=found["ci_low"].where(~bounded, found["ci_low"].clip(0, 1)).to_numpy(),
        item_ci_high=found["ci_high"].where(~bounded, found["ci_high"].clip(0, 1)).to_numpy(),
    )

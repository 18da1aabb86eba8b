"""Every participant's values in one long table, and choosing among them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wuglab.corpus import offsets_of, spans
from wuglab.errors import WuglabError
from wuglab.results.declarations import DEFAULT
from wuglab.results.record import Record
from wuglab.results.store import Store
from wuglab.wording import as_list, described

# What a selection means by a label that it leaves out: the headline, at the end of the main run.
MAIN_RUN = {"reading": DEFAULT, "control": "", "checkpoint": "end"}
UNSAID = MAIN_RUN | {"condition": ""}
# Bookkeeping columns begin with `_`, as no factor does.
PRIVATE = {name: f"_{name}" for name in ("key", "group", "trials", "infinite", "diverged")}


def matching(rows: pd.DataFrame, where: Mapping[str, Any]) -> pd.DataFrame:
    """The rows that have, in each column named, the level or one of the levels given."""
    for name, wanted in where.items():
        rows = rows[rows[name].isin(as_list(wanted))]
    return rows


def level_column(levels: Sequence[Any]) -> pd.Series:
    """Levels of one type keep it; a mixture, such as 1, 2 and "unlimited", stays as it is."""
    return pd.Series(levels, dtype=None if len(set(map(type, levels))) == 1 else object)


@dataclass(frozen=True)
class Values:
    record: Record
    store: Store

    @property
    def factors(self) -> list[str]:
        return list(self.record.factors)

    @cached_property
    def entries(self) -> pd.DataFrame:
        """One row for each of the record's entries, with its rank in the order of the tables."""
        entries = self.record.entries
        unwanted = {"levels", "counterbalance", "participants", "columns", "fixed_items"}
        frame = pd.DataFrame([e.model_dump(exclude=unwanted) for e in entries]).rename(
            columns=PRIVATE
        )
        for name in self.factors:
            frame[name] = level_column([entry.levels[name] for entry in entries])
        frame["version"] = [described(entry.counterbalance) for entry in entries]
        cells = pd.Series([repr(entry.levels) for entry in entries])
        labels = [frame[name] for name in ("reading", "control", "learner", "task")] + [cells]
        ranks = np.column_stack([pd.factorize(label)[0] for label in labels])
        frame["_rank"] = np.unique(ranks, axis=0, return_inverse=True)[1].ravel()
        return frame

    @cached_property
    def _stored(self) -> tuple[pa.Table, list[Path]]:
        keys = pa.array(self.entries["_key"].unique().tolist())
        tables: list[pa.Table] = []
        paths: list[Path] = []
        for path, table in self.store.tests():
            table = table.append_column("_first", [offsets_of(table["trials"].to_numpy())[:-1]])
            table = table.append_column("_file", [np.full(len(table), len(paths))])
            tables.append(table.filter(pc.is_in(table["key"], keys)))
            paths.append(path)
        if not tables:
            raise WuglabError(f"{self.store.folder} holds no results. Run the experiment again.")
        return pa.concat_tables(tables), paths

    @property
    def files(self) -> list[Path]:
        return self._stored[1]

    @cached_property
    def sittings(self) -> pd.DataFrame:
        """One row for each test that an entry's participant sat, with where its trials are."""
        stored = self._stored[0].drop_columns(["conditions", "condition_values"]).to_pandas()
        stored = stored.rename(columns=PRIVATE)
        stored = stored.drop_duplicates(["_key", "participant", "checkpoint"]).reset_index(
            names="_row"
        )
        ranges = [np.arange(*entry.participants) for entry in self.record.entries]
        entry = np.repeat(np.arange(len(ranges)), list(map(len, ranges)))
        wanted = self.entries.take(entry).reset_index(names="_entry")
        sittings = wanted.assign(participant=np.concatenate(ranges)).merge(
            stored, on=["_key", "participant"]
        )
        if missing := len(wanted) - sittings["checkpoint"].isna().sum():
            raise WuglabError(
                f"{missing:,} results are missing from {self.store.folder}, or damaged. "
                "Run the experiment again to recompute them."
            )
        sittings = sittings.sort_values(["_rank", "checkpoint", "participant"], ignore_index=True)
        checkpoints = sittings["checkpoint"].fillna(-1).astype("category")
        names = [
            "end" if c < 0 else int(c) if c == int(c) else c for c in checkpoints.cat.categories
        ]
        return sittings.assign(checkpoint=np.array(names, object)[checkpoints.cat.codes])

    @cached_property
    def main_sittings(self) -> pd.DataFrame:
        """Those at the end of training, under the default reading."""
        return matching(self.sittings, MAIN_RUN)

    @cached_property
    def table(self) -> pd.DataFrame:
        """Headline values and values by condition. One that is infinite is undefined."""
        stored = self._stored[0]
        labels = ["reading", "control", "learner", "task", *self.factors, "checkpoint"]
        notes = ["version", "measure", "familiar", "deterministic", "_rank"]
        sittings = self.sittings[[*labels, "participant", "value", *notes]]
        counts = pc.list_value_length(stored["conditions"]).to_numpy()
        rows = self.sittings["_row"].to_numpy()
        places = spans(offsets_of(counts)[rows], counts[rows])
        by_condition = sittings.take(np.repeat(np.arange(len(rows)), counts[rows])).assign(
            condition=pc.list_flatten(stored["conditions"]).take(places).to_numpy(),
            value=pc.list_flatten(stored["condition_values"]).take(places).to_numpy(),
        )
        table = pd.concat([sittings.assign(condition=""), by_condition], ignore_index=True)
        table["value"] = table["value"].where(np.isfinite(table["value"]))
        return table.astype(
            dict.fromkeys(("reading", "control", "learner", "task", "condition"), "category")
        )

    @cached_property
    def readings(self) -> dict[str, pd.DataFrame]:
        return {str(name): rows for name, rows in self.table.groupby("reading", observed=True)}

    @cached_property
    def headline(self) -> pd.DataFrame:
        return self.select({}, every=self.factors)

    def select(
        self, where: Mapping[str, Any], reading: str = DEFAULT, every: Sequence[str] = ()
    ) -> pd.DataFrame:
        """The rows chosen. A label in `every` is left free instead of taking its usual value."""
        free = {*every, *where, "reading"}
        baseline = self.record.design(reading, where.get("control") or "").baseline
        usual = {k: v for k, v in (UNSAID | baseline).items() if k not in free}
        return matching(self.readings[reading], dict(where) | usual)

"""A finished run, read from its folder."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from wuglab.errors import WuglabError, hint
from wuglab.results import claims, trials
from wuglab.results.folder import Folder
from wuglab.results.record import Record
from wuglab.results.statistics import summarise, two_sided_p
from wuglab.results.store import Store
from wuglab.results.values import MAIN_RUN, UNSAID, Values, matching

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from wuglab.results.figures.plates import Plate

BREAKDOWNS = ("condition", "checkpoint", "reading", "control", "version")


class Results:
    """The tables and figures of a run. A notebook shows its findings, a table and a figure."""

    def __init__(self, folder: str | Path, record: Record | None = None) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self.record = record or Folder(self.folder).record()
        self.values = Values(self.record, Store(Folder(self.folder).store))

    @property
    def report(self) -> Path:
        """The path of `report.html`."""
        return self.folder / "report.html"

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Each task's headline value, with its 95% interval over participants."""
        return self.summary_by()

    @cached_property
    def participants(self) -> pd.DataFrame:
        """Each participant's headline values."""
        return self.participants_by()

    def summary_by(self, *labels: str) -> pd.DataFrame:
        """`summary`, by any of "condition", "checkpoint", "reading", "control" and "version"."""
        return _plain(summarise(self._rows(labels), self._keys(labels)))

    def participants_by(self, *labels: str) -> pd.DataFrame:
        """`participants`, likewise."""
        return _plain(self._rows(labels)[[*self._keys(labels), "participant", "value"]])

    def _keys(self, labels: tuple[str, ...]) -> list[str]:
        return ["learner", "task", *self.values.factors, *labels]

    def _rows(self, labels: tuple[str, ...]) -> pd.DataFrame:
        for label in labels:
            if label not in BREAKDOWNS:
                raise WuglabError(f"there is no table by `{label}`. {hint(label, BREAKDOWNS)}")
        rows = matching(self.values.table, {k: v for k, v in UNSAID.items() if k not in labels})
        for label in sorted({"condition", "control", "version"} & {*labels}):
            rows = rows[rows[label] != ""]
        if "checkpoint" in labels:  # only what has a curve, which includes its end
            rows = rows[rows["_rank"].isin(rows.loc[rows["checkpoint"] != "end", "_rank"])]
        return rows

    @cached_property
    def claims(self) -> pd.DataFrame:
        """The verdict on each claim, for each learner and reading."""
        return claims.judge_all(self.values)

    @cached_property
    def varied_claims(self) -> pd.DataFrame:
        return claims.without_repeats(self.claims, self.values)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Every trial at the end of training, under the default reading."""
        table = trials.frame(self.values, self.values.main_sittings)
        return _plain(table.drop(columns=list(MAIN_RUN)))

    @cached_property
    def item_intervals(self) -> pd.DataFrame:
        """95% intervals over items, for tasks whose items are the same for everyone."""
        return _plain(trials.over_items(self.values))

    @cached_property
    def item_tests(self) -> pd.DataFrame:
        """Each participant's t-test over items, for `contrast` tasks with `between`."""
        sat = self.values.main_sittings.dropna(subset="item_df")
        tests = sat[[*self._keys(()), "participant", "item_t", "item_df"]]
        return _plain(tests.assign(item_p=two_sided_p(sat["item_t"], sat["item_df"])))

    @cached_property
    def plates(self) -> "dict[str, Plate]":
        from wuglab.results.figures.plates import plates

        return {plate.name: plate for plate in plates(self)}

    def figure(self, name: str | None = None) -> "Figure":
        """A Matplotlib figure of the report, by name. By default, the first."""
        name = name or next(iter(self.plates))
        if name not in self.plates:
            raise WuglabError(f"there is no figure `{name}`. {hint(name, self.plates)}")
        return self.plates[name].draw()

    def write_trials(self, path: str | Path) -> None:
        """Write `trials` as CSV, however many there are."""
        from wuglab.files.writing import write_csv

        if Path(path).exists():
            raise WuglabError(f"{path} exists, and will not be replaced. Choose another name.")
        write_csv(trials.flat(self.values), Path(path))

    def __repr__(self) -> str:
        return f"{self.summary.to_string(index=False, max_rows=40)}\n\nReport: {self.report}"

    def _repr_html_(self) -> str:
        from wuglab.results.report import notebook_view

        return notebook_view(self)


def _plain(table: pd.DataFrame) -> pd.DataFrame:
    text = {
        name: table[name].astype(object).infer_objects() for name in table.select_dtypes("category")
    }
    return table.assign(**text).reset_index(drop=True)

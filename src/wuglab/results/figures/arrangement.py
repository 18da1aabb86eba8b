"""Which values a figure shows, and which labels go along x, into colour and into panels."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any

import pandas as pd

from wuglab.results import declarations
from wuglab.results.figures.style import short
from wuglab.results.statistics import group_means
from wuglab.results.values import UNSAID, Values
from wuglab.ties import difference
from wuglab.wording import as_list, listing

MOST_PANELS = 48
MOST_SERIES = 12
MOST_INDIVIDUALS = 60


def varied_conditions(rows: pd.DataFrame) -> list[str]:
    """Those among `rows`, without any that has one level and so only repeats the headline."""
    labels = [label for label in rows["condition"].unique() if label]
    names = [re.sub(r"=[^,]*", "", label) for label in labels]
    counts = Counter(names)
    return [
        label
        for label, name in zip(labels, names, strict=True)
        if counts[name] > 1 or name == label
    ]


def _levels(where: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{axis} {listing([level if level != '' else 'main' for level in as_list(levels)])}"
        for axis, levels in where.items()
    )


@dataclass
class Arrangement:
    spec: declarations.Figure
    values: Values
    item_tests: pd.DataFrame

    @cached_property
    def rows(self) -> pd.DataFrame:
        spec, values = self.spec, self.values
        named = [axis for axis in (spec.x, spec.colour, spec.rows, spec.columns) if axis]
        where = {"task": spec.tasks, **spec.at}
        rows = values.select(where, every=named)
        if "condition" in named and "condition" not in where:
            rows = rows[rows["condition"].isin(varied_conditions(rows))]
        if spec.minus:
            keys = [k for k in (*self._axes, "participant", "measure") if k not in spec.minus]
            others = values.select(where | spec.minus, every=named)
            means = group_means(others, keys).reset_index()
            rows = rows[~rows.index.isin(others.index)].merge(means, on=keys)
            rows = rows.assign(value=difference(rows["value_x"], rows["value_y"]))
            rows = rows.assign(measure=rows["measure"] + " (difference)")
        return rows

    @property
    def _axes(self) -> list[str]:
        return [*self.values.factors, "checkpoint", "condition", "control", "learner", "task"]

    @cached_property
    def places(self) -> tuple[str, str | None, list[str], list[str]]:
        """What goes along x, into colour, across the grid and down it."""
        spec = self.spec
        named = (spec.x, spec.colour, spec.rows, spec.columns)
        loose = [a for a in self._axes if a not in named and self.rows[a].nunique() > 1]
        across, down = [spec.columns] if spec.columns else [], [spec.rows] if spec.rows else []
        if self.rows["measure"].nunique() > 1:  # different scales cannot share a panel
            across += [axis for axis in ("learner", "task") if axis in loose]
            loose = [axis for axis in loose if axis not in across]
            apart = [*across, *down]
            if self._count([*apart, "measure"]) > self._count(apart):
                across.append("measure")
        x = spec.x or (loose.pop(0) if loose else "learner")
        colour = spec.colour
        if colour is None and loose:
            colour = loose.pop(loose.index("learner") if "learner" in loose else 0)
        if loose and not across:
            across = [loose.pop(0)]
        return x, colour, across, down + loose

    def _count(self, axes: list[str]) -> int:
        return len(self.rows[axes].drop_duplicates()) if axes else 1

    def name(self, text: object) -> str:
        return self.spec.labels.get(str(text)) or short(str(text).replace("_", " ")) or "main"

    def tag(self, axis: str, level: object) -> str:
        factor = axis in self.values.factors or axis == "checkpoint"
        return f"{self.name(axis)} {self.name(level)}" if factor else self.name(level)

    def levels(self, axis: str) -> list[Any]:
        """In the order that the figure or the run gives them."""
        present = list(self.rows[axis].unique())
        if axis == "checkpoint":
            return sorted(present, key=lambda level: inf if level == "end" else level)
        asked = self.spec.tasks if axis == "task" else as_list(self.spec.at.get(axis, []))
        order = asked or self.values.record.factors.get(axis, [])
        return list(dict.fromkeys([*(level for level in order if level in present), *present]))

    @cached_property
    def panels(self) -> list[dict[str, Any]]:
        _, _, across, down = self.places
        axes = [*down, *across]
        ranks = {axis: self.levels(axis) for axis in axes}
        panels = self.rows[axes].drop_duplicates().to_dict("records") if axes else [{}]
        return sorted(panels, key=lambda panel: [ranks[axis].index(panel[axis]) for axis in axes])

    @property
    def selection(self) -> str:
        """What is the same for all that is drawn, and what is subtracted."""
        x, colour, across, down = self.places
        held = {
            axis: level
            for axis in (*self.values.factors, "checkpoint", "condition", "control")
            if axis not in (x, colour, *across, *down)
            and (level := self.rows[axis].iloc[0]) != UNSAID.get(axis)
        }
        text = f" All values are for {_levels(held)}." if held else ""
        if self.spec.minus:
            text += f" Those for {_levels(self.spec.minus)} are subtracted."
        return text

    @property
    def omissions(self) -> str:
        colour = self.places[1]
        many = len(self.panels) > MOST_PANELS or (colour and len(self.levels(colour)) > MOST_SERIES)
        text = (
            " Only the first panels and series are drawn; the tables hold them all." if many else ""
        )
        if self.rows["participant"].max() > MOST_INDIVIDUALS:
            text += f" The first {MOST_INDIVIDUALS} participants are drawn."
        if self.places[0] == "checkpoint":
            text += " A learner whose training ends sooner stays at its last value."
        return text

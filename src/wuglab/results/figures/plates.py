"""Which figures a run gets: those declared, or else sensible ones."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from wuglab.results import declarations, trials
from wuglab.results.figures.arrangement import Arrangement, varied_conditions
from wuglab.results.figures.curves import draw_curve
from wuglab.results.figures.means import draw_means
from wuglab.results.figures.states import draw_states
from wuglab.results.statistics import summarise
from wuglab.results.values import Values

if TYPE_CHECKING:
    from wuglab.results.results import Results

MOST_DEFAULTS = 16
MOST_STATES = 4
KEY = "Markers are means, bars their 95% intervals over participants, and faint dots individuals."
STARS = (
    " Stars are a t-test over the first participant's items (* p < .05, ** p < .01, *** p < .001)."
)
SECOND_HAND = " Values marked † come from a secondary source."


class Plate(NamedTuple):
    name: str
    title: str
    caption: str
    draw: Callable[[], Figure]
    table: pd.DataFrame | None = None  # the values drawn, where no other table holds them
    claim: str | None = None


def plates(results: "Results") -> Iterator[Plate]:
    """A declared figure is left out if the run has none of its values."""
    values = results.values
    found = [plate for spec in values.record.figures if (plate := _plate(spec, results))]
    defaults = (plate for spec in _defaults(values) if (plate := _plate(spec, results)))
    yield from found or (plate for plate, _ in zip(defaults, range(MOST_DEFAULTS), strict=False))
    for claim in values.record.claims if len(values.record.readings) > 1 else ():
        verdicts = results.varied_claims[results.varied_claims["claim"] == claim.name]
        if verdicts["estimate"].notna().any():
            caption = "The estimate and its 95% interval under each reading"
            caption += " that reaches the learner. A gap is an undefined estimate."
            draw = partial(draw_curve, claim, verdicts, values.record.readings)
            yield Plate(
                f"robustness-{claim.name}",
                claim.text or claim.name,
                caption,
                draw,
                None,
                claim.name,
            )


def _plate(spec: declarations.Figure, results: "Results") -> Plate | None:
    values = results.values
    if spec.kind == "states":
        return _states(spec, values)
    means = Arrangement(spec, values, results.item_tests)
    if means.rows.empty:
        return None
    x, colour, across, down = means.places
    keys = list(dict.fromkeys(["learner", "task", *down, *across, colour or x, x]))
    borrowed = any(
        r.second_hand and r.scale == "same" and r.task in spec.tasks
        for r in values.record.references
    )
    notes = f"{means.omissions}{STARS * spec.stars}{SECOND_HAND * borrowed}"
    caption = f"{spec.caption}{means.selection} {KEY}{notes}".strip()
    return Plate(
        spec.name,
        spec.title,
        caption,
        partial(draw_means, means),
        summarise(means.rows, keys) if spec.minus else None,
    )


def _states(spec: declarations.Figure, values: Values) -> Plate | None:
    """The first participant of each learner, at each level in `at`, or else at the last."""
    tasks = [
        t
        for t in spec.tasks
        if t in values.record.tasks and values.record.tasks[t].kind == "hidden_states"
    ]
    rows = values.select({"task": tasks, **spec.at, "condition": ""})
    keys = list(dict.fromkeys(["learner", "task", *spec.at]))
    rows = rows[rows["participant"] == 1].drop_duplicates(keys, keep="last")
    omissions = f" Only the first {MOST_STATES} panels are drawn." * (len(rows) > MOST_STATES)
    panels = []
    for index, row in rows.head(MOST_STATES).iterrows():
        varied = [key for key in keys[1:] if rows[key].nunique() > 1]
        cell = "".join(f", {key} {row[key]}" for key in dict.fromkeys([*values.factors, *varied]))
        sitting = values.sittings.loc[[index]]  # headline rows keep their sitting's index
        panels.append(
            (
                f"{row['learner']}{cell}: silhouette {row['value']:.2f}",
                trials.frame(values, sitting),
            )
        )
    caption = f"{spec.caption} The first participant's states. Subscripts are positions.{omissions}"
    return (
        Plate(spec.name, spec.title, caption.strip(), partial(draw_states, panels, spec.labels))
        if panels
        else None
    )


def _defaults(values: Values) -> Iterator[declarations.Figure]:
    table = values.select({}, every=["condition", "checkpoint", *values.factors])
    for number, (task, note) in enumerate(values.record.tasks.items(), 1):
        rows = table[table["task"] == task]
        name = task if re.fullmatch(r"[a-z][a-z0-9_]{0,60}", task) else f"task-{number}"
        caption = f"{note.description[:1].upper()}{note.description[1:]}."
        figure = partial(declarations.Figure, tasks=[task], title=task, caption=caption)
        for factor in values.record.baseline:
            yield figure(name=f"{name}-by-{factor}", x=factor)
        if not values.record.baseline:
            yield figure(name=name)
        if note.kind == "hidden_states":
            yield figure(name=f"{name}-states", kind="states", caption="")
        elif 2 <= len(varied_conditions(rows)) < 25:
            yield figure(
                name=f"{name}-by-condition",
                x="condition",
                title=f"{task}, by condition",
                caption="",
            )
        if rows["checkpoint"].nunique() > 1:
            yield figure(name=f"{name}-curve", x="checkpoint", title=f"{task}, during training")

"""The report, and the other files that a run leaves in its folder."""

import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from matplotlib.figure import Figure

from wuglab.files.writing import write_csv
from wuglab.results import findings, trials
from wuglab.results.declarations import DEFAULT
from wuglab.results.figures.style import png, save
from wuglab.results.folder import RECORD
from wuglab.results.people.references import reference_fits
from wuglab.results.results import BREAKDOWNS, Results

MOST_ROWS = 500  # of a table in the report
MOST_TRIALS = 1_000_000  # written as CSV without being asked for


def tables(results: Results) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "summary", results.summary
    yield "participants", results.participants
    yield "claims", results.claims
    further = {"item_intervals": results.item_intervals, "item_tests": results.item_tests}
    for label in BREAKDOWNS:
        if label != "reading" or len(results.record.readings) > 1:
            further[f"summary_by_{label}"] = results.summary_by(label)
            further[f"participants_by_{label}"] = results.participants_by(label)
    yield from ((name, table) for name, table in further.items() if len(table))


def write_outputs(results: Results, folder: Path) -> None:
    record = results.record
    for name, table in tables(results):
        write_csv(table, folder / f"{name}.csv")
    trials.write_parquet(results.values, folder / "trials.parquet")
    if results.values.main_sittings["_trials"].sum() <= MOST_TRIALS:
        results.write_trials(folder / "trials.csv")
    pictures = {}
    for plate in results.plates.values():
        pictures[plate.name] = save(plate.draw(), folder / "figures", plate.name)
        if plate.table is not None:
            write_csv(plate.table, folder / "figures" / f"{plate.name}.csv")
    files = sorted(path.name for path in folder.iterdir() if path.is_file())
    (folder / "report.html").write_text(_report(results, pictures, files), "utf-8")
    (folder / "experiment.toml").write_text(record.experiment, "utf-8")
    (folder / RECORD).write_text(record.model_dump_json(), "utf-8")


def _report(results: Results, pictures: Mapping[str, bytes], files: list[str]) -> str:
    record = results.record
    verdicts = results.claims[results.claims["reading"] == DEFAULT]
    tests = results.item_tests.assign(significant=results.item_tests["item_p"] < 0.05)
    by_cell = tests.groupby(["learner", "task", *record.factors], sort=False)["significant"]
    return (
        _templates()
        .get_template("report.html")
        .render(
            record=record,
            results=results,
            sentences=list(findings.opening(results)),
            claims=[
                (c, findings.region_phrase(c), verdicts[verdicts["claim"] == c.name])
                for c in record.claims
            ],
            robustness=findings.robustness(results),
            pictures=pictures,
            references=[
                (reference, pd.DataFrame(reference.values)) for reference in record.references
            ],
            fits=reference_fits(results.values),
            item_tests=by_cell.agg(participants="size", significant="sum").reset_index(),
            cues=pd.DataFrame([cue.model_dump() for cue in record.cues]),
            files=files,
        )
    )


def notebook_view(results: Results) -> str:
    plate = next(iter(results.plates.values()), None)
    return (
        _templates()
        .get_template("notebook.html")
        .render(
            results=results,
            sentences=list(findings.opening(results)),
            plate=plate,
            picture=plate and png(plate.draw()),
        )
    )


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return "" if pd.isna(value) else f"{value:z.3f}".replace("-", "−")
    return str(value)


def _code(text: str) -> Markup:
    """Text, with what stands between backticks set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _width(picture: bytes) -> int:
    """In CSS pixels, from the PNG's header, so that type is the same size in every figure."""
    return round(0.6 * int.from_bytes(picture[16:20]))


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("wuglab.results"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "cell": _cell,
        "code": _code,
        "width": _width,
        "base64": lambda data: b64encode(data).decode(),
    }
    environment.globals |= {"most_rows": MOST_ROWS}
    return environment


def table_and_figure(table: pd.DataFrame, figure: Figure | None = None) -> str:
    """For a notebook."""
    parts: Any = _templates().get_template("parts.html").module
    picture = "" if figure is None else parts.picture(png(figure), "figure")
    return f'<div class="tex2jax_ignore mathjax_ignore">{parts.table(table)}{picture}</div>'

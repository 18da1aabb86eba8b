"""What a run found, in sentences."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from wuglab.results.claims import deciding_choices
from wuglab.results.declarations import DEFAULT, Claim
from wuglab.results.record import CAUTION, UNTESTED
from wuglab.results.values import matching
from wuglab.ties import difference
from wuglab.wording import counted, described, listing

if TYPE_CHECKING:
    from wuglab.results.results import Results

MOST_SENTENCES = 12
LACKING = "a cell that it reads is missing or in other units"
VERBS = {"holds": "Holds", "fails": "Fails", "unclear": "Unclear"}


class Sentence(NamedTuple):
    verdict: str  # "" if it is no verdict
    lead: str
    text: str


def number(value: float) -> str:
    if pd.isna(value):
        return "undefined"
    digits = 2 if value == 0 or abs(value) >= 0.095 else 3 if abs(value) >= 0.0005 else 4
    return f"{value:z.{digits}f}".replace("-", "−")


def interval(value: float, low: float, high: float) -> str:
    if pd.isna(low):
        return number(value)
    if low != high:
        return f"{number(value)}, 95% CI {number(low)} to {number(high)}"
    if difference(value, round(value, 2)):
        return f"{number(value)} for every participant"
    return f"exactly {number(value)}"


def region_phrase(claim: Claim) -> str:
    if claim.near is not None:
        return f"{claim.near:g} ± {claim.margin:g}"
    sides = {"above": claim.above, "below": claim.below}
    return " and ".join(f"{side} {edge:g}" for side, edge in sides.items() if edge is not None)


def opening(results: "Results") -> Iterator[Sentence]:
    verdicts = results.claims[results.claims["reading"] == DEFAULT]
    learners = list(results.summary["learner"].unique())
    if verdicts.empty:
        yield from islice(_values(results), MOST_SENTENCES)
    for claim in results.record.claims:
        kind = "slope " if claim.trend else "difference " if claim.minus is not None else ""
        for verdict, rows in verdicts[verdicts["claim"] == claim.name].groupby(
            "verdict", sort=False
        ):
            named = rows["learner"].tolist()
            lead = VERBS[str(verdict)] + f" for {listing(named)}" * (
                named != learners or len(named) > 1
            )
            found = [interval(*row) for row in rows[["estimate", "ci_low", "ci_high"]].to_numpy()]
            found = found[:1] if len(set(found)) == 1 else found
            figures = "; ".join(found[:4]) + "; …" * (len(found) > 4)
            where = "least favourable cell: " * claim.each
            text = f"{claim.text.rstrip('.') or claim.name} ({where}{kind}{figures})."
            yield Sentence(str(verdict), f"{lead}:", text)
    yield from _cautions(results, set(verdicts["claim"]), learners)
    yield from _undefined(results)


def _cautions(results: "Results", judged: set[str], learners: list[str]) -> Iterator[Sentence]:
    explained = ""
    for finding in results.record.findings:
        if finding.kind == UNTESTED:
            explained += finding.where
            yield Sentence("", "Not tested:", f"{finding.where}, since {finding.text}")
        elif finding.kind == CAUTION:
            yield Sentence("", "Note:", f"for {finding.where}, {finding.text}")
    ran = {(entry.learner, entry.task) for entry in results.record.entries}
    for claim in results.record.claims:
        sat = any((learner, claim.task) in ran for learner in claim.learners or learners)
        unexplained = claim.name not in judged and f"`{claim.name}`" not in explained
        if unexplained and sat and set(claim.named("learner")) <= set(learners):
            yield Sentence("", "Not tested:", f"claim `{claim.name}`, since {LACKING}.")


def _values(results: "Results") -> Iterator[Sentence]:
    factors, headline = results.values.factors, results.values.headline
    units = headline.groupby(["learner", "task"], observed=True)["measure"].nunique()
    for (learner, task), rows in results.summary.groupby(["learner", "task"], sort=False):
        chance = results.record.tasks[str(task)].chance

        known = rows.dropna(subset="mean").sort_values("mean", kind="stable")
        text = f"On {task} the mean is undefined."
        if units[learner, task] > 1:
            text = f"On {task} the cells are measured in different units; see the tables."
        elif len(known) == 1:
            text = f"On {task} the mean is {_told(known.iloc[0], factors)}."
        elif len(known) and known["ci_low"].min() == known["ci_high"].max():
            text = f"On {task} the mean is {_told(known.iloc[0], [])} in {len(known)} cells."
        elif len(known):
            low, high = _told(known.iloc[0], factors), _told(known.iloc[-1], factors)
            text = f"On {task} the mean runs from {low} to {high}."
        if chance is not None and known["ci_low"].notna().any():
            above = int((difference(known["ci_low"], chance) > 0).sum())
            below = int((difference(known["ci_high"], chance) < 0).sum())
            side = "above" if above else "below" if below else "not reliably different from"
            if len(rows) == 1:
                text += f" That is {side} chance ({chance:g})."
            else:
                text += f" It is above chance ({chance:g}) in {above} of {len(rows)} cells,"
                text += f" and below in {below}."
        yield Sentence("", f"{learner}.", text)


def _told(row: Any, factors: list[str]) -> str:
    mean, _, spread = interval(row["mean"], row["ci_low"], row["ci_high"]).partition(", ")
    place = f" at {described({factor: row[factor] for factor in factors})}" * bool(factors)
    return mean + f" ({spread})" * bool(spread) + place


def _undefined(results: "Results") -> Iterator[Sentence]:
    for learner, rows in results.values.main_sittings.groupby("learner", sort=False):
        infinite = rows["_infinite"].sum()
        diverged = len(
            rows[rows["_diverged"]].drop_duplicates([*results.values.factors, "participant"])
        )
        empty = (results.summary["n_undefined"][results.summary["learner"] == learner] > 0).sum()
        causes = [f"gave an infinite score {counted(infinite, 'time')}"] * bool(infinite)
        causes += [f"diverged in {counted(diverged, 'simulation')}"] * bool(diverged)
        if causes:
            outcome = f"That leaves {counted(empty, 'mean')} undefined; nothing was dropped."
            yield Sentence(
                "",
                "Note:",
                f"{learner} {listing(causes)}. {outcome if empty else 'No mean is affected.'}",
            )


def robustness(results: "Results") -> dict[str, list[str]]:
    """For each claim, a sentence for each learner naming the choices that decide it."""
    sentences: dict[str, list[str]] = {}
    if len(results.record.readings) > 1:
        for (claim, learner), rows in results.varied_claims.groupby(
            ["claim", "learner"], sort=False
        ):
            counts = rows["verdict"].value_counts()
            tally = listing(
                [f"{'is unclear' if v == 'unclear' else v} under {n}" for v, n in counts.items()]
            )
            choices = deciding_choices(rows, results.record.readings)
            depends = (
                f"It depends on {listing(choices)}."
                if choices
                else "No one choice tried decides it."
            )
            if undefined := (rows["n_undefined"] > 0).sum():
                depends += f" It is undefined under {undefined}."
            judged = matching(results.claims, {"claim": claim, "learner": learner})
            if lacking := len(results.record.readings) - len(judged):
                depends += f" Not tested: {counted(lacking, 'reading')}, where {LACKING}."
            sentences.setdefault(str(claim), []).append(
                f"For {learner} it {tally} of {counted(len(rows), 'reading')}. {depends}"
            )
    return sentences

"""What an experiment asks for that its run will not give."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from math import inf
from typing import Any

from wuglab.errors import hint
from wuglab.experiment.plan import Plan
from wuglab.results.declarations import DEFAULT, Claim
from wuglab.results.record import CAUTION, UNTESTED, Finding
from wuglab.wording import as_list, counted, described, listing


def cautions(plan: Plan) -> list[Finding]:
    claims = defaultdict(list)
    for claim in plan.experiment.outline.claims:
        for kind, reason in dict.fromkeys(_gaps(plan, claim)):
            claims[kind, reason].append(f"`{claim.name}`")
    found = [
        Finding(where=f"claim{'s' * (len(names) > 1)} {listing(names)}", kind=kind, text=reason)
        for (kind, reason), names in claims.items()
    ]
    others = dict.fromkeys([*_late_checkpoints(plan), *_unused_versions(plan)])
    return found + [Finding(where=where, kind=CAUTION, text=text) for where, text in others]


def _gaps(plan: Plan, claim: Claim) -> Iterator[tuple[str, str]]:
    """Levels, checkpoints and conditions that a claim names, and the run or some cells lack."""
    checkpoints = [point for task in plan.tasks.values() for point in task.checkpoints]
    designs = {d.control: d.factors for d in plan.designs if d.reading == DEFAULT}
    for where in (c | change for c in claim.choices for change in ({}, claim.minus or {})):
        controls = as_list(where.get("control", ""))
        levels = designs.get(next(iter(controls), ""), plan.experiment.outline.levels)
        known: dict[str, list[Any]] = {**levels, "checkpoint": ["end", *checkpoints]}
        for key in (key for key in where if key in known):
            if lacking := [level for level in as_list(where[key]) if level not in known[key]]:
                yield UNTESTED, f"the run has no {key} `{lacking[0]}`."
        cells = [
            (labels, conditions)
            for sat in product(as_list(where["task"]), controls)
            for labels, conditions in plan.conditions[sat]
            if all(labels[k] in as_list(where[k]) for k in where if k in labels)
        ]
        for condition in filter(None, as_list(where.get("condition", []))):
            without = [described(labels) for labels, own in cells if condition not in own]
            if without and len(without) == len(cells):
                others = dict.fromkeys(name for _, own in cells for name in own)
                yield (
                    UNTESTED,
                    f"the run has no condition `{condition}`. {hint(str(condition), others)}",
                )
            elif without:
                left = listing([f"({cell})" for cell in dict.fromkeys(without)], 4)
                yield CAUTION, f"there is no value for `{condition}` at {left}, which is left out."


def _late_checkpoints(plan: Plan) -> Iterator[tuple[str, str]]:
    for setting in plan.settings:
        for name in plan.learners:
            epochs = getattr(setting.cell.learners[name], "epochs", None) or inf
            tasks = [t for t in setting.cell.tasks.values() if name in (t.learners or [name])]
            if late := sorted({p for task in tasks for p in task.checkpoints if p > epochs}):
                points = listing([f"{point:g}" for point in late], 8)
                text = f"training ends at pass {epochs}, so nothing changes by {points}."
                yield f"learner `{name}`", text


def _unused_versions(plan: Plan) -> Iterator[tuple[str, str]]:
    outline = plan.experiment.outline
    if outline.participants < (versions := len(outline.versions())):
        people = counted(outline.participants, "participant")
        yield "`counterbalance`", f"with {people}, only so many of its {versions} versions are run."

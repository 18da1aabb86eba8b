"""Running a plan into a folder: what is stored is reused, and the rest is computed."""

import shutil
from collections import defaultdict
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol

import tomli_w

from wuglab.audit.audit import audit
from wuglab.errors import WuglabError
from wuglab.experiment.cautions import cautions
from wuglab.experiment.document import flattened
from wuglab.experiment.fingerprints import digest
from wuglab.experiment.methods import methods
from wuglab.experiment.plan import Plan
from wuglab.experiment.workers import Workers
from wuglab.files.writing import atomic
from wuglab.results.folder import Folder
from wuglab.results.record import Cue, Difference, Finding, Record, TaskNote
from wuglab.results.store import Store
from wuglab.tasks import Contrast
from wuglab.wording import counted, described, listing

# Keys that say nothing about how a stored value came to be.
INERT = (
    "title",
    "description",
    "citation",
    "notes",
    "claims",
    "figures",
    "references",
    "copies",
    "choices",
)


class Progress(Protocol):
    def say(self, message: str) -> None: ...
    def start(self, total: float) -> None: ...
    def advance(self, amount: float) -> None: ...


def audit_of(plan: Plan) -> tuple[list[Finding], list[Cue]]:
    """Cells that share their stimuli are audited once, under the levels that they share."""
    groups = defaultdict(list)
    for setting in plan.settings:
        groups[setting.materials].append(setting)
    cells = []
    for materials, (first, *others) in groups.items():
        shared = {k: v for k, v in first.labels.items() if all(o.labels[k] == v for o in others)}
        draw = materials.draw(plan.experiment.outline.seed, first.participants[0])
        cells.append((described(shared), draw, first.cell.tasks))
    findings, cues = audit(cells)
    return [*cautions(plan), *findings], cues


def record_of(plan: Plan) -> Record:
    outline, spelt = plan.experiment.outline, plan.spelt()
    spelt["copies"] = {name: f"inputs/{copy}" for name, copy in _copies(plan).items()}
    findings, cues = audit_of(plan)
    settings = flattened({key: value for key, value in spelt.items() if key not in INERT})
    ingredients = {f"`{key}`": v if len(repr(v)) < 60 else digest(v) for key, v in settings.items()}
    ingredients |= {f"the contents of {name}": sha for name, sha in plan.inputs.digests.items()}
    ingredients |= {f"the code of `{kind}`": code for kind, code in plan.code.items()}
    ingredients |= {f"the device of `{kind}`": device for kind, device in plan.devices.items()}
    shared = outline.model_dump(
        include={"name", "title", "description", "citation", "notes", "baseline"}
    )
    return Record(
        **shared,
        version=version("wuglab"),
        factors=outline.levels,
        designs=plan.designs,
        readings=plan.readings,
        tasks={name: _note(plan, name) for name in plan.tasks},
        entries=plan.entries,
        claims=outline.claims,
        figures=outline.figures,
        references=outline.references,
        methods=methods(plan, spelt, version("wuglab")),
        findings=findings,
        cues=cues,
        experiment=tomli_w.dumps(
            {k: v for k, v in spelt.items() if v not in ({}, [], "")}, multiline_strings=True
        ),
        ingredients=ingredients,
    )


def _note(plan: Plan, task_name: str) -> TaskNote:
    task, difference = plan.tasks[task_name], None
    if isinstance(task, Contrast):
        [(name, levels)], interaction = task.difference.items(), bool(task.between)
        factor = 1.0 if interaction else task.factor
        difference = Difference(
            condition=name, levels=levels, factor=factor, interaction=interaction
        )
    others = (s.cell.tasks.get(task_name, task) for s in plan.settings)
    shared = all(other.kind == task.kind or other.chance == task.chance for other in others)
    return TaskNote(
        kind=task.kind,
        description=plan.description(task_name),
        chance=task.chance if shared else None,
        difference=difference,
    )


def _copies(plan: Plan) -> dict[str, str]:
    return {name: f"{sha[:12]}-{Path(name).name}" for name, sha in plan.inputs.digests.items()}


def compute(
    plan: Plan, record: Record, folder: Folder, workers: Workers, progress: Progress
) -> None:
    """Leave in the folder's store every result that `record` names."""
    if changes := _changes(folder.ledger().get("ingredients"), record.ingredients):
        progress.say(f"Changed since the last run here: {listing(changes, 8)}.")
    folder.note(ingredients=record.ingredients)
    (folder.store / "inputs").mkdir(exist_ok=True)
    for name, copy in _copies(plan).items():
        with atomic(folder.store / "inputs" / copy) as path:
            shutil.copyfile(plan.inputs.path(name), path)
    store = Store(folder.store)
    jobs = list(plan.jobs(_done(store, progress.say)))
    total = plan.size
    if len(jobs) < total:
        progress.say(f"{total - len(jobs):,} of {counted(total, 'job')} are already stored.")
    # Jobs differ a thousandfold in length, so time left is reckoned from their forecasts.
    seconds = {
        training: s if plan.costs[training] else s + 1 for training, s in plan.seconds.items()
    }
    forecast = sum(seconds[job.training] for job in jobs)
    progress.start(forecast)
    failures = []
    results = workers.run(jobs, forecast)
    try:
        for finished, done in results:
            if done.stored:
                store.add(done.stored)
            failures += done.failures
            progress.advance(sum(seconds[job.training] for job in finished))
    finally:
        results.close()
    if failures:
        kept = " The others are stored." * (len(failures) < len(jobs))
        raise WuglabError(
            f"{min(failures)}\n{len(failures):,} of {counted(len(jobs), 'job')} failed.{kept} "
            "Once the cause is mended, run the same command to continue."
        )


def _done(store: Store, say: Callable[[str], None]) -> dict[str, set[int]]:
    for leftover in store.folder.glob(".*.partial*"):
        leftover.unlink()
    done = defaultdict(set)
    for _, table in store.tests():
        for key, participant in zip(
            table["key"].to_pylist(), table["participant"].to_pylist(), strict=True
        ):
            done[key].add(participant)
    for path in store.damaged:
        store.set_aside(path)
        say(f"{path} is damaged. It is set aside, and its jobs are run again.")
    return done


def _changes(before: dict[str, Any] | None, after: dict[str, Any]) -> list[str]:
    if before is None:
        return []
    changed = [
        f"{name} (from {before[name]} to {after[name]})"
        if name.startswith("`") and isinstance(after[name], int | float)
        else name
        for name in after
        if name in before and before[name] != after[name]
    ]
    # A table that comes or goes is named once, not key by key.
    for own, other, verb in ((after, before, "added"), (before, after, "removed")):
        tables = {".".join(name.strip("`").split(".")[:2]) for name in other}
        for name in (name.strip("`") for name in own if name.startswith("`") and name not in other):
            table = ".".join(name.split(".")[:2])
            changed.append(f"`{name if table in tables else table}` ({verb})")
    return list(dict.fromkeys(changed))

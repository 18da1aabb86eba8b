"""From an experiment to its jobs. Everything that can be refused is refused here."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, product, takewhile
from operator import attrgetter
from typing import Any, NamedTuple

from wuglab import limits
from wuglab.errors import WuglabError, located, nearest
from wuglab.experiment.cell import Cell, settings_of
from wuglab.experiment.document import (
    Document,
    changed,
    flattened,
    plain,
    substitute,
    with_defaults,
)
from wuglab.experiment.experiment import Experiment
from wuglab.experiment.fingerprints import digest, own_code, plugin_code
from wuglab.experiment.outline import Control, Outline, Robustness
from wuglab.experiment.rehearsal import Rehearsal, rehearse
from wuglab.experiment.simulate import Draws, Job, Test, Training, world_of
from wuglab.language.inputs import Inputs
from wuglab.language.materials import Draw, Materials
from wuglab.learners.base import Cost, Learner, Measure, Pauses
from wuglab.learners.custom import CustomLearner
from wuglab.results.declarations import DEFAULT, Level, Where
from wuglab.results.record import Design, Entry
from wuglab.tasks.base import Task
from wuglab.wording import as_list, described

JOB, TEST, TOKEN = 2e-3, 5e-4, 6e-8  # seconds that each costs, whatever the learner
MOST_WORDINGS = 4


class Setting(NamedTuple):
    """A cell under one reading, for the participants who get one counterbalanced version of it."""

    reading: str
    control: str
    levels: dict[str, Level]
    version: dict[str, Level]
    seed: int
    participants: range
    cell: Cell
    materials: Materials

    @property
    def labels(self) -> dict[str, Level]:
        return self.levels | self.version


@dataclass
class Plan:
    """Whatever would give the same result, in any cell or reading, has one key and runs once."""

    experiment: Experiment
    inputs: Inputs
    device: Callable[[Learner], str]
    readings: dict[str, dict[str, str]] = field(default_factory=dict)
    designs: list[Design] = field(default_factory=list)  # that differ from the main run's
    entries: list[Entry] = field(default_factory=list)
    settings: list[Setting] = field(default_factory=list)  # of the main run
    tasks: dict[str, Task] = field(default_factory=dict)
    # By task and control, under the default reading: each cell, and what it gives values by.
    conditions: dict[tuple[str, Any], list[tuple[dict[str, Level], list[str]]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    # By task, under the default reading: each description of it, and the cells where that holds.
    wordings: dict[str, dict[str, list[dict[str, Level]]]] = field(default_factory=dict)
    costs: dict[Training, Cost | None] = field(default_factory=dict)
    seconds: dict[Training, float] = field(default_factory=dict)  # forecast for one job
    tests: dict[Training, dict[str, tuple[Test, set[range]]]] = field(default_factory=dict)
    code: dict[str, str] = field(default_factory=dict)  # by kind of learner
    devices: dict[str, str] = field(default_factory=dict)  # likewise
    _trainings: dict[str, Training] = field(default_factory=dict)
    _materials: dict[str, Materials] = field(default_factory=dict)
    _groups: dict[str, int] = field(default_factory=dict)
    _rehearsals: dict[tuple[str, Measure], Rehearsal] = field(default_factory=dict)
    _used: set[str] = field(default_factory=set)
    _draws: Draws = field(default_factory=Draws)

    @classmethod
    def of(
        cls,
        experiment: Experiment,
        robustness: Robustness = False,
        device: Callable[[Learner], str] = lambda learner: learner.device(),
        tolerant: bool = False,
    ) -> "Plan":
        """A `tolerant` plan takes unknown tokens as new ones, so that the audit can go on."""
        outline = experiment.outline
        plan = cls(experiment, Inputs(experiment.folder, outline.copies, tolerant), device)
        with located(experiment.origin):
            readings, cells = outline.readings(robustness), len(outline.cells())
            variants = len(readings) * (1 + len(outline.controls)) * len(outline.versions())
            limits.CELLS.check(cells * variants, "the run")
            limits.JOBS.check(cells * len(_active(outline)) * outline.participants, "the run")
            for reading, taken in readings.items():
                plan._add_reading(reading, taken)
            plan._check_factors()
            plan._check_references()
            for changes in outline.changes():  # so that a written file can run its readings
                for value in changes.values():
                    plan.inputs.note_if_file(value)
            limits.JOBS.check(plan.size, "the run")
        return plan

    def _add_reading(self, reading: str, taken: dict[str, str]) -> None:
        outline, document = self.experiment.outline, self.experiment.document
        for choice, name in taken.items():
            document = changed(document, outline.alternatives(choice)[name])
        before = len(self.entries)
        with located(f"reading `{reading}`"):
            controls = Outline.parse(document).controls if taken else outline.controls
        for name, control in {"": Control(), **controls}.items():
            place = [f"reading `{reading}`"] * bool(taken) + [f"control `{name}`"] * bool(name)
            with located(", ".join(place)):
                self._add_variant(reading, name, control, changed(document, flattened(control.set)))
        default = takewhile(lambda entry: entry.reading == DEFAULT, self.entries)
        work = attrgetter("key", "participants")
        same = list(map(work, self.entries[before:])) == list(map(work, default))
        if taken and same and self._design(reading) == self._design(DEFAULT):
            del self.entries[before:]  # it changes only what is not being run
        else:
            self.readings[reading] = taken

    def _design(self, reading: str) -> list[Document]:
        return [d.model_dump(exclude={"reading"}) for d in self.designs if d.reading == reading]

    def _add_variant(self, reading: str, name: str, control: Control, document: Document) -> None:
        outline = Outline.parse(document)
        main = self.experiment.outline
        if (set(outline.factors), set(outline.counterbalance)) != (
            set(main.factors),
            set(main.counterbalance),
        ):
            raise WuglabError("it may change a factor's levels, but not add or remove a factor.")
        if (outline.levels, outline.baseline) != (main.levels, main.baseline):
            self.designs.append(
                Design(
                    reading=reading, control=name, factors=outline.levels, baseline=outline.baseline
                )
            )
        versions = outline.versions()
        for point in outline.cells():
            for turn, version in enumerate(versions[: outline.participants], 1):
                factors = point.values | version.values
                cell = Cell.parse(document, factors, self.experiment.registry, self._used)
                with located(described(point.labels | version.labels)):
                    participants = range(turn, outline.participants + 1, len(versions))
                    labels = (reading, name, point.labels, version.labels)
                    setting = Setting(
                        *labels, outline.seed, participants, cell, self._load(cell, len(versions))
                    )
                    if reading == DEFAULT and not name:
                        self.settings.append(setting)
                    for learner in control.learners or _active(outline):
                        self._add_learner(setting, learner, control.tasks)

    def _load(self, cell: Cell, versions: int) -> Materials:
        parts = cell.language, cell.exposure, cell.items
        settings = [part.model_dump_json() for part in (*parts[:2], *cell.items.values())]
        if (key := digest(settings, list(cell.items), versions)) not in self._materials:
            self._materials[key] = Materials.load(*parts, self.inputs, versions)
        return self._materials[key]

    def _add_learner(self, setting: Setting, name: str, chosen: list[str] | None) -> None:
        tasks = {
            task_name: task
            for task_name, task in setting.cell.tasks.items()
            if name in (task.learners or [name]) and task_name in (chosen or [task_name])
        }
        if not tasks:
            raise WuglabError(f"learner `{name}` sits no task. Add it to a task's `learners`.")
        learner, materials = setting.cell.learners[name], setting.materials
        draw = self._draws.of(materials, setting.seed, setting.participants[0])
        heard = digest(setting.seed, materials.fingerprint)
        key = self._add_training(setting, name, heard, draw)
        training = self._trainings[key]
        tests = self.tests.setdefault(training, {})
        for task_name, task in tasks.items():
            unable = f"learner `{name}` cannot sit task `{task_name}`"
            with located(unable):
                task.check(learner.abilities, learner.measure)
                if isinstance(learner, CustomLearner) and not isinstance(learner, Pauses):
                    for checkpoint in task.checkpoints:
                        learner.cut_short(checkpoint)
            items = [materials.items_fingerprint(item_set) for item_set in task.sets]
            given = digest(heard, task.kind, task.model_dump_json(exclude={"learners"}), items)
            if (rehearsal := self._rehearsals.get((given, learner.measure))) is None:
                rehearsal = rehearse(task_name, task, learner.measure, draw)
                self._rehearsals[given, learner.measure] = rehearsal
            if setting.reading == DEFAULT:
                self.conditions[task_name, setting.control].append(
                    (setting.labels, rehearsal.conditions)
                )
                wordings = self.wordings.setdefault(task_name, {})
                if not (setting.control and wordings):
                    wording = task.given(draw).describe() + task.manner(task_name)
                    wordings.setdefault(wording, []).append(setting.labels)
            test = Test(digest(key, given), task, materials)
            if test.key not in tests:
                with located(unable):
                    rehearsal.check(learner, world_of(draw), draw.exposure)
                size = sum(len(draw.items(item_set).corpus.ids) for item_set in task.sets)
                self.seconds[training] += (TEST + 4 * TOKEN * size) * (1 + len(task.checkpoints))
            tests.setdefault(test.key, (test, set()))[1].add(setting.participants)
            if task_name not in self.tasks:
                self.tasks[task_name] = task.given(draw)
            group = self._groups.setdefault(heard, len(self._groups))
            self.entries.append(
                _entry(setting, name, task_name, test.key, group, rehearsal.columns)
            )

    def _add_training(self, setting: Setting, name: str, heard: str, draw: Draw) -> str:
        """Give its key."""
        learner = setting.cell.learners[name]
        if learner.kind not in self.code:
            self.code[learner.kind] = digest(own_code(), plugin_code(type(learner)))
            self.devices[learner.kind] = self.device(learner)
        code, device = self.code[learner.kind], self.devices[learner.kind]
        key = digest(heard, learner.kind, learner.model_dump_json(), code, device)
        if key not in self._trainings:
            world, exposure = world_of(draw), draw.exposure
            with located(f"learner `{name}`"):
                learner.check(world, exposure)
            label = ", ".join(filter(None, [f"learner `{name}`", described(setting.labels)]))
            training = Training(label, setting.seed, learner, device, setting.materials)
            self._trainings[key] = training
            cost = self.costs[training] = learner.cost(world, exposure)
            self.seconds[training] = JOB + TOKEN * len(exposure.ids) + (cost.seconds if cost else 0)
        return key

    def _check_factors(self) -> None:
        outline = self.experiment.outline
        factors = outline.cells()[0].values | outline.versions()[0].values
        substitute(outline.choices, factors, self._used)
        for name in factors.keys() - self._used:
            meant = nearest(name, self._used, 0.7)
            fix = f"Did you mean `{meant}`?" if meant else "Use it, or remove it."
            raise WuglabError(f'the factor `{name}` is never used as "${name}". {fix}')

    def _check_references(self) -> None:
        for reference in self.experiment.outline.references:
            units = self.units({"task": reference.task})
            means = (float(row["mean"]) for row in reference.values)
            if (reference.scale, units) == ("same", {"proportion"}):
                for mean in (mean for mean in means if not 0 <= mean <= 1):
                    raise WuglabError(
                        f"reference `{reference.label}`: a proportion cannot be {mean:g}. "
                        "Write 60% as 0.6."
                    )

    @property
    def learners(self) -> list[str]:
        """Those of the main run."""
        return _active(self.experiment.outline)

    @cached_property
    def _measured(self) -> dict[tuple[Any, ...], dict[str, list[dict[str, Level]]]]:
        """By control, learner and task, under the default reading: each unit, and its cells."""
        found: dict[tuple[Any, ...], Any] = defaultdict(lambda: defaultdict(list))
        for entry in takewhile(lambda entry: entry.reading == DEFAULT, self.entries):
            found[entry.control, entry.learner, entry.task][entry.measure].append(entry.levels)
        return found

    def units(self, where: Where) -> set[str]:
        """What the values chosen are measured in, once the plan is whole."""
        usual = {"control": "", "learner": list(self.experiment.outline.learners)}
        wanted = {key: as_list(levels) for key, levels in (usual | where).items()}
        return {
            unit
            for sat in product(wanted["control"], wanted["learner"], wanted["task"])
            for unit, cells in self._measured.get(sat, {}).items()
            if any(all(cell[k] in wanted[k] for k in wanted if k in cell) for cell in cells)
        }

    def description(self, task: str) -> str:
        """What a task measures. Where cells differ in that, each wording names its levels."""
        wordings = self.wordings.get(task) or {self.tasks[task].describe(): []}
        if len(wordings) == 1:
            return next(iter(wordings))
        phrases = []
        for wording, (first, *others) in islice(wordings.items(), MOST_WORDINGS):
            shared = {k: v for k, v in first.items() if all(cell[k] == v for cell in others)}
            phrases.append(f"{wording}, at {described(shared) or 'other levels'}")
        return "; ".join(phrases + ["and so on"] * (len(wordings) > MOST_WORDINGS))

    def participants(self, training: Training) -> int:
        return len(set().union(*set().union(*(r for _, r in self.tests[training].values()))))

    @property
    def size(self) -> int:
        """Jobs in all."""
        return sum(map(self.participants, self.tests))

    def jobs(self, done: Mapping[str, Container[int]]) -> Iterator[Job]:
        """Those with a test not yet `done`. Jobs that share their stimuli come together."""
        groups: dict[tuple[int, str], list[Training]] = defaultdict(list)
        for training in self.tests:
            groups[training.seed, training.materials.fingerprint].append(training)
        for trainings in groups.values():
            stop = max(
                r.stop for t in trainings for _, ranges in self.tests[t].values() for r in ranges
            )
            for participant in range(1, stop):
                for training in trainings:
                    tests = tuple(
                        test
                        for test, ranges in self.tests[training].values()
                        if participant not in done.get(test.key, ())
                        and any(participant in r for r in ranges)
                    )
                    if tests:
                        yield Job(training, participant, tests)

    def spelt(self) -> Document:
        """The experiment file, with every default written out."""
        document = self.experiment.document
        top = settings_of(self.experiment.outline)
        filled = [top | setting.cell.spelt(document) for setting in self.settings]
        # One kind's defaults are not another's, so a table that changes its kind is left as it is.
        for key in (key for changes in self.experiment.outline.changes() for key in changes):
            if swapped := re.fullmatch(r"(learners|tasks)\.(.+)\.kind", key):
                part, name = swapped.groups()
                for table in filled:
                    table[part] = {n: {} if name in (n, "*") else t for n, t in table[part].items()}
        return plain(with_defaults({"format": top["format"]} | document, filled))


def _active(outline: Outline) -> list[str]:
    names = [name for name, table in outline.learners.items() if not table.get("optional")]
    if not names:
        raise WuglabError("every learner is optional. Name one with `--learner`.")
    return names


def _entry(
    setting: Setting, name: str, task_name: str, key: str, group: int, columns: list[str]
) -> Entry:
    learner, task = setting.cell.learners[name], setting.cell.tasks[task_name]
    participants, unit = setting.participants, task.unit(learner.measure)
    fixed_items = (
        all(map(setting.materials.has_fixed_items, task.sets))
        and task.uniform
        and not setting.version
    )
    own_language = learner.reads_grammar and setting.materials.source.varies
    same_experience = fixed_items and setting.materials.has_fixed_exposure and not own_language
    return Entry(
        key=key,
        reading=setting.reading,
        control=setting.control,
        learner=name,
        task=task_name,
        levels=setting.levels,
        counterbalance=setting.version,
        participants=[participants.start, participants.stop, participants.step],
        group=group,
        measure=unit,
        familiar=task.familiar(learner.measure),
        columns=columns,
        fixed_items=fixed_items,
        deterministic=learner.deterministic and same_experience,
    )

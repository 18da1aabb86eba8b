"""The record of a run: what its stored values mean, and all else that the report needs."""

from typing import Any

from wuglab.results.declarations import Claim, Figure, Level, Reference
from wuglab.settings import Settings
from wuglab.wording import as_list

FORMAT = 1
UNTESTED, CAUTION = "untested", "caution"  # the kinds of finding that a report opens with


class Entry(Settings):
    """Names the stored values of one task, for one learner in one cell."""

    key: str
    reading: str
    control: str
    learner: str
    task: str
    levels: dict[str, Level]
    counterbalance: dict[str, Level]
    participants: list[int]  # the start, stop and step of a range
    group: int  # entries of a group share their stimuli, and are computed together
    measure: str
    familiar: str  # whether a familiar item's value is low or high
    columns: list[str]  # of its trials
    fixed_items: bool  # every participant gets the same items
    deterministic: bool  # every participant must give the same value


class Difference(Settings):
    """What a contrast subtracts."""

    condition: str
    levels: list[str]
    factor: float  # by which each difference is multiplied
    interaction: bool  # the headline is a difference between such differences


class TaskNote(Settings):
    kind: str
    description: str
    chance: float | None
    difference: Difference | None = None


class Finding(Settings):
    """Something that the audit noticed."""

    where: str
    kind: str
    text: str


class Cue(Settings):
    """How far one simple cue tells a task's targets from its foils."""

    task: str
    cell: str
    cue: str
    targets: float
    foils: float
    accuracy: float  # of always choosing the item with more of the cue


class Design(Settings):
    """The factors' levels, in order, under one reading and control."""

    reading: str
    control: str
    factors: dict[str, list[Level]]
    baseline: dict[str, Level]


class Record(Settings):
    format: int = FORMAT
    version: str
    name: str
    title: str
    description: str
    citation: str
    notes: list[str]
    factors: dict[str, list[Level]]
    baseline: dict[str, Level]
    designs: list[Design] = []  # those that differ from `factors` and `baseline`
    readings: dict[str, dict[str, str]]  # reading: the alternative that it takes for each choice
    tasks: dict[str, TaskNote]
    entries: list[Entry]
    claims: list[Claim]
    figures: list[Figure]
    references: list[Reference]
    methods: str
    findings: list[Finding]
    cues: list[Cue]
    experiment: str  # the text of experiment.toml
    ingredients: dict[str, Any]  # all that determined the results, by name

    def design(self, reading: str, control: Any = "") -> "Design | Record":
        """Of several controls, the first one's."""
        variant = reading, next(iter(as_list(control)), "")
        return next((d for d in self.designs if (d.reading, d.control) == variant), self)

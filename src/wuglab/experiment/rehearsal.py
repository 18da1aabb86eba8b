"""A stand-in for a model, so that a task meets its faults before anything is trained."""

from dataclasses import dataclass, field

import numpy as np

from wuglab import limits
from wuglab.corpus import Code, Corpus
from wuglab.errors import located
from wuglab.language.materials import Draw
from wuglab.learners.base import Learner, Measure, World
from wuglab.tasks.base import Task


@dataclass
class Rehearsal:
    """It answers 1 to everything, and notes what was asked."""

    measure: Measure
    longest: int = 0  # steps in an item
    states_read: int = 0
    columns: list[str] = field(default_factory=list)  # of the trials
    conditions: list[str] = field(default_factory=list)

    def _hear(self, items: Corpus) -> None:
        self.longest = max(self.longest, int(np.diff(items.step_offsets).max()))

    def learn(self, exposure: Corpus) -> None: ...

    def score(self, items: Corpus) -> np.ndarray:
        self._hear(items)
        return np.ones(len(items.steps) if self.measure.by_step else len(items))

    def outputs(self, items: Corpus) -> tuple[np.ndarray, Code]:
        self._hear(items)
        code = items.vocabulary.code(items.stream)
        return np.ones((len(items.steps), code.units), np.float32), code

    def states(self, items: Corpus) -> np.ndarray:
        self._hear(items)
        self.states_read = len(items.ids)
        return np.ones((len(items.ids), 1))

    def segment(self, items: Corpus) -> np.ndarray:
        return np.ones(len(items.ids), bool)

    def check(self, learner: Learner, world: World, exposure: Corpus) -> None:
        """Refuse a learner that could not do what was asked."""
        learner.check_test(world, exposure, self.longest)
        limits.OUTPUTS.check(self.states_read * learner.state_size(world), "this test")


def rehearse(name: str, task: Task, measure: Measure, draw: Draw) -> Rehearsal:
    for items in task.sets:
        if items in draw.materials.item_sets:
            draw.items(items)  # their faults are their own, not the task's
    rehearsal = Rehearsal(measure)
    with located(f"task `{name}`"):
        responses, _ = task.sit(rehearsal, measure, draw)
    rehearsal.columns, rehearsal.conditions = list(responses.trials), list(responses.conditions)
    return rehearsal

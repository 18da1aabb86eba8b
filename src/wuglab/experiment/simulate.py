"""One job: draw a participant's stimuli, train their learner, and test it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from wuglab.language.materials import Draw, Materials
from wuglab.learners.base import Learner, Model, Pauses, World
from wuglab.results.store import Outcome
from wuglab.tasks.base import Task


class Test(NamedTuple):
    key: str
    task: Task
    materials: Materials  # a reading may change the items and keep the training


@dataclass(frozen=True, eq=False)
class Training:
    """What a job trains, apart from the participant."""

    label: str  # the learner and cell, for messages
    seed: int
    learner: Learner
    device: str
    materials: Materials


class Job(NamedTuple):
    training: Training
    participant: int
    tests: tuple[Test, ...]

    def draw(self, draws: "Draws", materials: Materials | None = None) -> Draw:
        return draws.of(materials or self.training.materials, self.training.seed, self.participant)


@dataclass
class Draws:
    """The latest participant's stimuli, which their next job often shares."""

    owner: tuple[int, int] | None = None
    drawn: dict[Materials, Draw] = field(default_factory=dict)

    def of(self, materials: Materials, seed: int, participant: int) -> Draw:
        owner = (seed, participant)
        if owner != self.owner or len(self.drawn) > 16:
            self.owner, self.drawn = owner, {}
        if materials not in self.drawn:
            self.drawn[materials] = materials.draw(*owner)
        return self.drawn[materials]


def world_of(draw: Draw) -> World:
    materials = draw.materials
    process = draw.process if materials.has_grammar else None
    return World(materials.vocabulary, materials.exposure.stream, process)


def simulate(job: Job, draws: Draws | None = None) -> list[Outcome]:
    """A pure function of `job`: the same outcomes wherever and whenever it runs."""
    draws = draws or Draws()
    draw = job.draw(draws)
    model = _start(job.training.learner, draw)
    outcomes: list[Outcome] = []
    for checkpoint in sorted({point for test in job.tests for point in test.task.checkpoints}):
        if isinstance(model, Pauses):
            model.learn_until(draw.exposure, checkpoint)
            partial: Model = model
        else:  # a twin, which makes fewer passes or hears only the start of the exposure
            partial = _start(job.training.learner.cut_short(checkpoint), draw)
            partial.learn(draw.exposure.head(min(checkpoint, 1)))
        outcomes += _test(job, partial, checkpoint, draws)
    model.learn(draw.exposure)
    return [*outcomes, *_test(job, model, None, draws)]


def simulate_together(jobs: Sequence[Job]) -> list[Outcome]:
    """Jobs of one learner, without checkpoints, trained as one population."""
    draws = Draws()
    drawn = [job.draw(draws) for job in jobs]
    models = [_start(job.training.learner, draw) for job, draw in zip(jobs, drawn, strict=True)]
    jobs[0].training.learner.learn_together(models, [draw.exposure for draw in drawn])
    return [
        o for job, model in zip(jobs, models, strict=True) for o in _test(job, model, None, draws)
    ]


def _start(learner: Learner, draw: Draw) -> Model:
    return learner.start(world_of(draw), draw.rng("learner"))


def _test(job: Job, model: Model, checkpoint: float | None, draws: Draws) -> Iterator[Outcome]:
    measure = job.training.learner.measure
    for key, task, materials in job.tests:
        if checkpoint is None or checkpoint in task.checkpoints:
            responses, sitting = task.sit(model, measure, job.draw(draws, materials), checkpoint)
            yield Outcome(
                key,
                job.participant,
                checkpoint,
                float(responses.value),
                sitting.infinite,
                sitting.diverged,
                *responses.item_test,
                list(responses.conditions),
                list(responses.conditions.values()),
                responses.trials,
            )

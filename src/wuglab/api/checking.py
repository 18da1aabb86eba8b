"""Checking an experiment without running it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from wuglab.experiment.experiment import Experiment, Learners, Study
from wuglab.experiment.plan import Plan
from wuglab.experiment.running import audit_of
from wuglab.learners.registry import Plugin
from wuglab.results.record import Cue, Finding
from wuglab.wording import counted, listing

REPORT = 2.0  # seconds to start, and to write the report
WORKER = 250e6  # bytes that a worker holds before any job


@dataclass(frozen=True)
class Audit:
    """What `check` found. `seconds` is for one core, and `bytes` for one worker."""

    findings: pd.DataFrame
    cues: pd.DataFrame
    jobs: int
    seconds: float
    bytes: float
    unforeseen: list[str]  # kinds of learner whose cost is not known, and so left out

    @property
    def runnable(self) -> bool:
        return not (self.findings["kind"] == "unknown token").any()

    @property
    def estimate(self) -> str:
        units = ((5400, 3600, "hour"), (90, 60, "minute"), (0, 1, "second"))
        size, unit = next((size, unit) for least, size, unit in units if self.seconds >= least)
        time = counted(max(1, round(self.seconds / size)), unit)
        rest = f", not counting {listing(self.unforeseen)}" * bool(self.unforeseen)
        return (
            f"{counted(self.jobs, 'job')}: roughly {time} "
            f"on one core and {round(self.bytes / 1e6, -1):,.0f} MB for each worker{rest}."
        )

    def __repr__(self) -> str:
        found = [f"- {where}: {text}" for where, _, text in self.findings.to_numpy()]
        return "\n".join([*(found or ["The audit found nothing."]), self.estimate])


def check(
    study: Study,
    *,
    participants: int | None = None,
    seed: int | None = None,
    learners: Learners = (),
    set: Mapping[str, Any] | None = None,
    robustness: bool = False,
    plugins: Iterable[Plugin] = (),
) -> Audit:
    """Validate an experiment, audit its stimuli and estimate its cost.

    Arguments are as for `run`.
    """
    options: dict[str, Any] = {
        "learners": learners,
        "set": set,
        "plugins": plugins,
        "stimuli_only": True,
    }
    plan = Plan.of(
        Experiment.load(study, participants=participants, seed=seed, **options),
        robustness,
        tolerant=True,
    )
    findings, cues = audit_of(plan)
    known = {training: cost for training, cost in plan.costs.items() if cost}
    once = {training.learner.kind: cost.once for training, cost in known.items()}
    return Audit(
        pd.DataFrame(
            [finding.model_dump() for finding in findings], columns=list(Finding.model_fields)
        ),
        pd.DataFrame([cue.model_dump() for cue in cues], columns=list(Cue.model_fields)),
        plan.size,
        REPORT
        + sum(once.values())
        + sum(plan.participants(t) * s for t, s in plan.seconds.items()),
        WORKER + max((cost.bytes for cost in known.values()), default=0),
        sorted({training.learner.kind for training in plan.costs if training not in known}),
    )

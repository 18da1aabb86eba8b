"""Jobs in batches: what a worker does with one, and how they are handed out."""

import pickle
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from pathlib import Path
from traceback import extract_tb
from typing import NamedTuple

import cloudpickle
from threadpoolctl import threadpool_limits

from wuglab.errors import WuglabError
from wuglab.experiment.fingerprints import own_code
from wuglab.experiment.simulate import Draws, Job, simulate, simulate_together
from wuglab.results.store import Outcome, encode

SLICE = 0.5  # seconds after which a worker hands back what it has, to be stored
LARGEST_BATCH = 2000
LARGEST_POPULATION = 64


class Done(NamedTuple):
    jobs: int  # from the head of the batch
    stored: bytes | None
    failures: list[str]


Finished = tuple[Sequence[Job], Done]


def work(jobs: Sequence[Job], together: bool = False) -> Done:
    """Do jobs until the slice of time is over, and always at least one."""
    deadline = time.monotonic() + SLICE
    outcomes: list[Outcome] = []
    failures = []
    draws, count = Draws(), 0
    with threadpool_limits(1):
        for group in [jobs] if together else ([job] for job in jobs):
            training = group[0].training
            try:
                if (device := training.learner.device()) != training.device:
                    raise WuglabError(
                        f"this worker has a {device}, not the {training.device} planned."
                    )
                outcomes += simulate_together(group) if together else simulate(group[0], draws)
            except Exception as error:
                failures += [_failure(job, error) for job in group]
            count += len(group)
            if time.monotonic() > deadline:
                break
    return Done(count, encode(outcomes) if outcomes else None, failures)


def work_remotely(code: str, parcel: bytes, together: bool) -> Done:
    if code != own_code():
        raise WuglabError(
            "a worker has other versions of wuglab, NumPy, SciPy, Numba, JAX or Optax "
            "than this machine. Install the same ones everywhere."
        )
    return work(pickle.loads(parcel), together)


def _failure(job: Job, error: Exception) -> str:
    cause = str(error)
    if not isinstance(error, WuglabError):
        frames = extract_tb(error.__traceback__)
        frame = next((f for f in reversed(frames) if "site-packages" not in f.filename), frames[-1])
        place = f"{Path(frame.filename).name}, line {frame.lineno}, " * Path(
            frame.filename
        ).suffix.count(".py")
        cause = f"{type(error).__name__}: {cause} ({place}in `{frame.name}`)"
    return f"{job.training.label}, participant {job.participant}: {cause}"


def populations(jobs: Sequence[Job]) -> tuple[list[Job], list[list[Job]]]:
    """The jobs that run singly, and groups that a GPU trains together."""
    single: list[Job] = []
    groups: dict[tuple[int, str], list[Job]] = defaultdict(list)
    for job in jobs:
        training = job.training
        if training.device == "cpu":
            single.append(job)
        elif any(test.task.checkpoints for test in job.tests):
            groups[len(groups), ""].append(job)
        else:
            groups[len(training.materials.vocabulary), repr(training.learner)].append(job)
    size = LARGEST_POPULATION
    return single, [g[n : n + size] for g in groups.values() for n in range(0, len(g), size)]


def run_here(single: Sequence[Job], groups: Sequence[Sequence[Job]] = ()) -> Iterator[Finished]:
    position = 0
    while position < len(single):
        done = work(single[position : position + LARGEST_BATCH])
        yield single[position : position + done.jobs], done
        position += done.jobs
    for group in groups:
        yield group, work(group, together=len(group) > 1)


def run_on(
    executor: Executor,
    workers: Callable[[], int],
    single: Sequence[Job],
    groups: Sequence[Sequence[Job]] = (),
    cancel: bool = True,
) -> Iterator[Finished]:
    """Keep every worker busy. A batch's size follows what the last one got through.

    With `cancel`, batches still in flight when this is stopped are withdrawn.
    """
    waiting, whole = deque(single), deque(groups)
    flying: dict[Future[Done], Sequence[Job]] = {}
    size = 4
    try:
        while waiting or whole or flying:
            width = workers()
            while (waiting or whole) and len(flying) < width + max(1, width // 2):
                together = bool(whole) and len(whole[0]) > 1
                share = min(size, -(-len(waiting) // (2 * width)))
                batch = whole.popleft() if whole else [waiting.popleft() for _ in range(share)]
                parcel = cloudpickle.dumps(batch)
                flying[executor.submit(work_remotely, own_code(), parcel, together)] = batch
            for future in wait(flying, timeout=5, return_when=FIRST_COMPLETED).done:
                done, jobs = future.result(), flying.pop(future)
                waiting.extendleft(reversed(jobs[done.jobs :]))
                size = min(2 * done.jobs, LARGEST_BATCH)
                yield jobs[: done.jobs], done
    finally:
        for future in flying if cancel else ():
            future.cancel()

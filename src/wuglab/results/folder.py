"""A results folder: it belongs to one experiment, and nothing in it is ever lost."""

import filecmp
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from wuglab.errors import WuglabError
from wuglab.files.writing import atomic
from wuglab.results.record import FORMAT, Record

RECORD = "record.json"
COMPARISONS = "comparisons"
TABLES = ("summary.csv", "participants.csv", "claims.csv", "trials.parquet", "trials.csv")
OUTPUTS = (*TABLES, "report.html", "experiment.toml", RECORD)


@dataclass(frozen=True)
class Folder:
    path: Path

    @property
    def store(self) -> Path:
        return self.path / "store"

    def ledger(self) -> dict[str, Any]:
        """Whose folder this is, what wuglab wrote in it, and what the last run began with."""
        return _read_json(self.store / "ledger.json") or {"format": FORMAT, "written": []}

    def note(self, **changes: Any) -> None:
        with atomic(self.store / "ledger.json") as path:
            path.write_text(json.dumps(self.ledger() | changes), "utf-8")

    def record(self) -> Record:
        stored = _read_json(self.path / RECORD)
        if stored is None:
            raise WuglabError(
                f"{self.path} holds no finished run. Use `wuglab run` to make or finish one."
            )
        return Record.parse(stored)

    def refuse_foreign(self, names: Iterable[str]) -> None:
        written = set(self.ledger()["written"])
        for name in names:
            if name not in written and (self.path / name).exists():
                raise WuglabError(
                    f"{self.path / name} was not written by wuglab, so it will not be "
                    "replaced. Move it, or choose another folder with `--out`."
                )

    @contextmanager
    def claimed(self, name: str, outputs: Iterable[str] = ()) -> Iterator[None]:
        """Hold the folder for the experiment `name`. The lock dies with the process."""
        if self.path.is_file():
            raise WuglabError(f"{self.path} is a file. Give `--out` a folder.")
        self.refuse_foreign(outputs)
        if not (self.store / "ledger.json").exists():
            self.refuse_foreign(
                f"store/{p.name}" for p in self.store.glob("[!.]*") if p.name != "lock"
            )
        self.store.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.store / "lock").acquire(blocking=False)
        except Timeout:
            raise WuglabError(
                f"another run is using {self.path}. Wait for it to end, or choose "
                "another folder with `--out`."
            ) from None
        with lock:
            owner = self.ledger().get("name", name)
            if owner != name:
                raise WuglabError(
                    f"{self.path} holds the experiment `{owner}`, not `{name}`. "
                    "Choose another folder with `--out`."
                )
            self.note(name=name)
            yield

    @contextmanager
    def publishing(self) -> Iterator[Path]:
        """Give a folder for new outputs. Those that they supersede go to `previous/`."""
        staging = self.store / "staging"
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        try:
            yield staging
            new = sorted(
                p.relative_to(staging).as_posix() for p in staging.rglob("*") if p.is_file()
            )
            self.refuse_foreign(new)
            old = [name for name in self.ledger()["written"] if (self.path / name).is_file()]
            self.note(written=sorted({*old, *new}))
            previous = self.path / "previous"
            numbers = [int(p.name) for p in previous.glob("*") if p.name.isdecimal()]
            if RECORD in old and not filecmp.cmp(self.path / RECORD, staging / RECORD, False):
                old += [COMPARISONS] * (self.path / COMPARISONS).is_dir()  # of the old results
            # The record goes first and comes last: while it is here, the outputs are its own.
            _move(
                sorted(old, key=RECORD.__ne__),
                self.path,
                previous / str(max(numbers, default=0) + 1),
            )
            _move(sorted(new, key=RECORD.__eq__), staging, self.path)
            self.note(written=new)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _move(names: list[str], source: Path, target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).replace(target / name)


def _read_json(path: Path) -> dict[str, Any] | None:
    if not path.is_file():
        return None
    try:
        stored = json.loads(path.read_bytes())
        later = stored["format"] > FORMAT
    except (ValueError, KeyError, TypeError):
        raise WuglabError(
            f"{path} is damaged. Move it away, and run the experiment again."
        ) from None
    if later:
        raise WuglabError(f"{path} was written by a later wuglab. Upgrade to open it.")
    return stored

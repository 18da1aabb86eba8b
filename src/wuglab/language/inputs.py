"""The files that an experiment names: found, read once, and fingerprinted."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import file_digest
from pathlib import Path
from typing import Any

from wuglab.files.stimuli import Layout, Stimuli, read_stimuli
from wuglab.files.text import read_text
from wuglab.limits import Limit


@dataclass
class Inputs:
    folder: Path
    copies: Mapping[str, str] = field(default_factory=dict)  # name: the file to read instead
    tolerant: bool = False  # take unknown tokens as new ones, instead of refusing them
    digests: dict[str, str] = field(default_factory=dict)  # of every file read, by name
    _read: dict[tuple[object, ...], Stimuli] = field(default_factory=dict)

    def path(self, name: str) -> Path:
        return self.folder / os.path.expanduser(self.copies.get(name, name))  # noqa: PTH111

    def text(self, name: str, encoding: str | None, limit: Limit) -> str:
        text = read_text(self.path(name), encoding, limit)
        self._note(name)
        return text

    def stimuli(
        self,
        name: str | None,
        data: Any,
        layout: Layout,
        label: str,
        columns: Sequence[str],
        known: Sequence[str],
    ) -> Stimuli:
        """Read the file `name` or, without one, `data`."""
        if name is None:
            return read_stimuli(data, layout, columns=columns, known=known, name=label)
        settings = layout.model_dump_json(include=set(Layout.model_fields))
        inventory = tuple(known) if layout.split == "inventory" else ()
        key = (name, settings, tuple(columns), layout.in_parts, inventory)
        if key not in self._read:
            self._read[key] = read_stimuli(self.path(name), layout, columns=columns, known=known)
            self._note(name)
        return self._read[key]

    def note_if_file(self, name: Any) -> None:
        if isinstance(name, str) and os.path.isfile(self.path(name)):  # noqa: PTH113 (never raises)
            self._note(name)

    def _note(self, name: str) -> None:
        if name not in self.digests:
            with self.path(name).open("rb") as file:
                self.digests[name] = file_digest(file, "sha256").hexdigest()

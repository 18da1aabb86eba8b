from typing import ClassVar

import numpy as np
from pydantic import NonNegativeInt

from wuglab.corpus.ngrams import window_counts
from wuglab.tasks.base import Responses, Sitting, Task, item_columns


class UnseenWindows(Task):
    """How sparse the data are: the share of test windows that never occur in the exposure.

    A window is a token (or an end) with the `context` tokens before it. No model is consulted.
    """

    kind: ClassVar[str] = "unseen_windows"

    context: NonNegativeInt = 1
    """Tokens before the one predicted."""

    def respond(self, sitting: Sitting) -> Responses:
        items = self.gather(sitting.stimuli)
        heard, kept, layout = self.present(items)
        unseen = window_counts(sitting.stimuli.exposure, heard, self.context)[kept] == 0
        shares = np.bincount(layout.owners, unseen) / np.diff(layout.step_offsets)
        conditions = {name: column[layout.owners] for name, column in items.conditions.items()}
        means = self.by_condition(unseen, conditions)
        return Responses(unseen.mean(), item_columns(items) | {"value": shares}, means)

    def describe(self) -> str:
        return "the share of test windows that never occurred in the exposure"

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
        exposure = sitting.stimuli.exposure
        so_far = exposure if sitting.passes is None else exposure.head(min(sitting.passes, 1))
        unseen = window_counts(so_far, heard, self.context)[kept] == 0
        shares = np.bincount(layout.owners, unseen) / np.diff(layout.step_offsets)
        conditions = {name: column[layout.owners] for name, column in items.conditions.items()}
        means = self.by_condition(unseen, conditions)
        return Responses(unseen.mean(), item_columns(items) | {"value": shares}, means)

    def describe(self) -> str:
        return f"the share of test windows (context {self.context}) that the exposure lacked"

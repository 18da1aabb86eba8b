"""How a stimulus file is laid out."""

from typing import Self

from pydantic import Field, model_validator

from wuglab.errors import WuglabError
from wuglab.settings import Settings

Value = str | int | float | bool


class Layout(Settings):
    """Where the stimuli are in a file, and how their text divides into tokens."""

    encoding: str | None = None
    """The code page of a file that is neither UTF-8 nor marked as UTF-16: `"windows-1252"`."""
    sheet: str | None = None
    """The sheet of an xlsx file. Needed only where several could be meant."""
    column: str | None = None
    """The column of stimuli. By default, the one with a name such as `item`."""
    rows: dict[str, Value | list[Value]] = {}
    """Keep the rows that have these values: `{ phase = "test", list = [1, 2] }`."""
    counts: str | None = None
    """A column of whole numbers that says how often each row occurs."""
    split: str = Field("space", min_length=1)
    """What divides tokens: `"space"`, `"characters"`, `"inventory"` or a separator like `"|"`."""
    inventory: list[str] | None = None
    """The tokens that `split = "inventory"` cuts unspaced text into. By default, the vocabulary."""
    word_separator: str | None = Field(None, min_length=1)
    """What stands between words, such as `"||"`. Learners do not hear it."""
    sequence_separator: str | None = Field(None, min_length=1)
    """What ends a sequence within a line or cell, such as `"//"`."""
    drop_extension: bool = False
    """Read the names of sound files as tokens: `ba.wav` is `ba`."""

    @property
    def in_parts(self) -> bool:
        """Whether the columns read are parts of one item, so that some may be empty."""
        return False

    @model_validator(mode="after")
    def _separators_differ(self) -> Self:
        between_tokens = " " if self.split == "space" else self.split
        given = [s for s in (between_tokens, self.word_separator, self.sequence_separator) if s]
        if len(set(given)) < len(given):
            raise WuglabError(
                "`split`, `word_separator` and `sequence_separator` must differ. Change one."
            )
        if self.inventory is not None and self.split != "inventory":
            raise WuglabError('`inventory` is unused here. Add `split = "inventory"`.')
        return self

"""What the reader must be told: findings, and everything that was dropped."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import pandas as pd

from ordiflow.model.brief import Brief

Level = Literal["serious", "warning", "note"]
LEVELS: tuple[Level, ...] = ("serious", "warning", "note")
# An analysis or a named table: its kind, such as "tests", and its name.
Place = tuple[str, str]
# It ends at a full stop outside quotes.
_SENTENCE = re.compile(r"(?=\S)(?>(?<!\w)'[^']*'|`[^`]*`|.)+?(?:\.(?= [A-Z'`])|$)", re.DOTALL)


@dataclass(frozen=True, repr=False)
class Finding(Brief):
    """One thing the reader must know: a sentence with the fact and its numbers, and then the advice."""

    code: str
    level: Level
    message: str
    subjects: tuple[str, ...] = ()
    # Set by the workflow to the analysis' name; empty for the study as a whole.
    analysis: str = ""
    # Where its evidence is: data, distances, measures, ordinations, diagnostics, tests, audit or clusterings.
    # A reader marks what it finds in the metadata as `metadata`, or as `column` if it concerns just one.
    kind: str = "data"
    # The other analyses that the same cause touches. The message then names them all.
    also: tuple[Place, ...] = ()
    # Its evidence, where no result holds that: captions with their tables.
    tables: "tuple[tuple[str, pd.DataFrame], ...]" = field(default=(), compare=False, repr=False)

    @property
    def place(self) -> Place:
        return self.kind, self.analysis

    @property
    def sentences(self) -> list[str]:
        return _SENTENCE.findall(self.message) or [self.message]

    @property
    def fact(self) -> str:
        return self.sentences[0]

    @property
    def advice(self) -> str:
        return self.message[len(self.fact) + 1 :]


@dataclass(frozen=True, repr=False)
class Exclusion(Brief):
    """Samples or features that one step dropped for one reason."""

    ids: tuple[str, ...]
    kind: Literal["sample", "feature"]
    step: str
    reason: str
    # The one table or analysis that lacks them, if the cleaned table has them.
    only_in: Place | None = None
    # What they held in each sample, if reading dropped real data and not, say, a row of totals.
    totals: Mapping[str, float] | None = field(default=None, compare=False)

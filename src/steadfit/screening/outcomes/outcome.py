"""What every outcome gives a screening."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from steadfit.base.section import Section
from steadfit.screening.passes import Columns
from steadfit.screening.residuals import crossed, shares_below
from steadfit.screening.scale import Scale
from steadfit.screening.scoring import Scorer

SLICES = 8


@dataclass(frozen=True, eq=False)
class Outcome(ABC):
    """A method that takes `rows` gives a value for each of those rows of X."""

    name: str

    noun: ClassVar[str]
    higher_orders: ClassVar[float] = 1
    """The weight of a feature's spread and skew in the adjusted test, beside its location."""

    @property
    @abstractmethod
    def rows(self) -> np.ndarray:
        """Those that have a value."""

    @property
    @abstractmethod
    def words(self) -> tuple[str, str, str]:
        """What it is, and how features bear on it: '3 classes', 'differ', 'between the classes'."""

    @property
    def tested_as(self) -> str:
        """For the methods."""
        return self.words[0]

    @property
    def notes(self) -> list[str]:
        return []

    @property
    def groups(self) -> np.ndarray:
        """On its own rows: the classes, or a few slices."""
        count = np.clip(len(self.rows) // 10, 2, SLICES)
        return crossed((shares_below(self.identities(self.rows)) * count).astype(int))

    @abstractmethod
    def identities(self, rows: np.ndarray) -> np.ndarray:
        """A code from 0 for each distinct value, in their order."""

    @abstractmethod
    def contrasts(self, rows: np.ndarray, strata: np.ndarray) -> np.ndarray:
        """The columns that features are tested against."""

    def exposure(self, rows: np.ndarray, strata: np.ndarray) -> np.ndarray:
        """The variance of each row's contrast, as a share of its stratum's."""
        return np.ones(len(rows))

    @abstractmethod
    def effects(self, scorer: Scorer, scale: Scale, part: Any) -> dict[str, Any]:
        """Columns for a table of these features: `direction` first, and then the main size."""

    @abstractmethod
    def about_effects(self, scale: Scale, adjusted: bool) -> str:
        """How to read those columns."""

    def section(self, columns: Columns, kept: dict[int, str]) -> Section:
        """Its own part of the report, given the kept columns' positions and names."""
        return Section()


def direction_codes(effects: np.ndarray) -> np.ndarray:
    """0 for a fall, 1 for none or unknown, and 2 for a rise."""
    return 1 + np.sign(np.nan_to_num(effects).round(9)).astype(int)

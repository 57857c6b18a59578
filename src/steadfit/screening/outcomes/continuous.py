"""A target that is a measurement. Features are tested against its ranks."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.columns import parse_numbers
from steadfit.base.labels import Labels
from steadfit.screening.outcomes.outcome import Outcome, direction_codes
from steadfit.screening.residuals import shares_below
from steadfit.screening.scale import Scale
from steadfit.screening.scoring import Scorer


@dataclass(frozen=True, eq=False)
class Continuous(Outcome):
    values: np.ndarray

    noun = "target"

    @cached_property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(~np.isnan(self.values))

    @property
    def words(self) -> tuple[str, str, str]:
        return "values", "change", "with the target"

    @property
    def tested_as(self) -> str:
        return "the ranks of a continuous outcome"

    @property
    def notes(self) -> list[str]:
        if (self.values[self.rows] % 1).any():
            return []
        return [
            f"'{self.name}' was taken as a measurement. If its numbers name classes, write them "
            "as text."
        ]

    def identities(self, rows: np.ndarray) -> np.ndarray:
        return np.unique(self.values[rows], return_inverse=True)[1]

    def contrasts(self, rows: np.ndarray, strata: np.ndarray) -> np.ndarray:
        return shares_below(self.values[rows])[:, None]

    def effects(self, scorer: Scorer, scale: Scale, part: Any) -> dict[str, Any]:
        found = scorer.contrasts(part)
        assert found.correlation is not None
        words = np.array([f"falls with {self.name}", None, f"rises with {self.name}"], object)
        direction = words[direction_codes(found.slope[:, 0])]
        return {"direction": direction, "correlation": found.correlation[:, 0].clip(-1, 1)}

    def about_effects(self, scale: Scale, adjusted: bool) -> str:
        kind = "partial rank correlation, given what was adjusted for" if adjusted else "Spearman's"
        return f"The correlation is {'the ' * adjusted}{kind}."


def looks_continuous(labelled: Labels) -> bool:
    """Measurements leave many values that occur once; classes, however many, do not."""
    classes, sizes = labelled.levels, np.bincount(labelled.codes + 1)[1:]
    if len(classes) <= 2:
        return False
    numbers = parse_numbers(pd.Series(classes))[0]
    scattered = (sizes == 1).sum() > max(2, len(classes) / 10)
    fractional = len(classes) > 10 and (numbers % 1 > 0).any()
    return bool(np.isfinite(numbers).mean() > 0.5 and (scattered or fractional))

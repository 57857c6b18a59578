"""`steadfit quantile`"""

from typing import Any

import steadfit as sf
from steadfit.regression.options import QuantileOptions
from steadfit.workflows.responses import Responses
from steadfit.workflows.workflow import Say, offer


class Quantile(Responses):
    """`sf.quantile_regression` on a file."""

    offered = offer(QuantileOptions, without=["frequency_weights"])

    def _analyse(self, say: Say, work: dict[str, Any]) -> "sf.Result":
        options = {"seed": self.seed, **self._keywords()}
        QuantileOptions(**options)  # refuses a bad value before the file is read
        X, y, beside = self._read(say, {})
        return self._recorded(sf.quantile_regression(X, y, **beside, **options, **work))

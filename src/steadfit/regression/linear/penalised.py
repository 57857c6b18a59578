"""What ridge and Lp fits share: an α, how it was chosen, and the path along it."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from steadfit.base.section import Chart
from steadfit.base.words import brief, listing
from steadfit.drawing import style
from steadfit.drawing.style import Figure
from steadfit.regression.linear import checks
from steadfit.regression.linear.result import LinearFit
from steadfit.regression.tuning import CHOSEN_BY, Tuning, alpha_axis, alpha_grid, draw_curve

MOST_NAMED, MOST_LINES = 6, 500


class PenalisedFit(LinearFit):
    tuning: Tuning

    @property
    def alpha(self) -> Any:
        return self.problem.shaped(self.tuning.alpha)

    @property
    def curve(self) -> Tuning:
        """The criterion along α."""
        return self.tuning

    @property
    def alphas(self) -> np.ndarray:
        """The grid of the search, or else the default one."""
        return self.curve.alphas

    @abstractmethod
    def _shifts(self, grid: np.ndarray, target: int) -> np.ndarray:
        """b − γ, with a column for each α of an ascending grid."""

    def trace(self, alphas: Any = None, target: int = 0) -> np.ndarray:
        """One target's coefficients along the path: a row for each α."""
        wanted = self.alphas if alphas is None else checks.numbers("alphas", alphas).ravel()
        grid = alpha_grid(wanted)
        return self._shifts(grid, target).T[np.searchsorted(grid, wanted)] + self._centre[:, target]

    def _error_columns(self) -> dict[str, Any]:
        curve = self.curve
        return {curve.column: curve.shown(curve.score)} if curve.is_error else {}

    def _predicted(self, target: int) -> list[str]:
        tuned = None if self._compared else self.curve.verdict(self.problem, target)
        return [tuned or self._explained(target), *self._strongest(target)]

    def _shrinking(self) -> str:
        options = self.options
        standardised = isinstance(options.penalty, str) and options.penalty == "variance"
        toward = "a given prior mean" if self.problem.prior_mean.any() else "0"
        free = f" (but not that of {listing(options.unpenalised)})" if options.unpenalised else ""
        chosen = f"α = {brief(self.tuning.alpha[0])}" if self.problem.single else "α"
        rule = CHOSEN_BY[self.tuning.rule].replace("k-fold", f"{options.folds}-fold")
        if self.problem.subjects is not None and self.tuning.rule == "kfold":
            rule += ", with each subject's rows together"
        scaling = " on standardised predictors" if standardised else ""
        return f"{scaling}, shrinking each slope{free} toward {toward} with {chosen}, {rule}"

    def _path_charts(self) -> Iterator[Chart]:
        if self.problem.can_hold:
            caption = "Standardised coefficients as the penalty grows, with the chosen α dashed."
            yield self._chart("trace", "Coefficient trace", caption, partial(_draw_trace, self))
        if len(self.curve.alphas):
            caption = "Lower is better. Where the curve is flat, the exact α matters little."
            yield self._chart("tuning", "Tuning curve", caption, partial(draw_curve, self.curve))

    def _charts(self) -> Iterator[Chart]:
        yield from self._path_charts()
        yield from super()._charts()


def _draw_trace(fit: PenalisedFit) -> Figure:
    alphas, scale = fit.alphas, np.nan_to_num(fit.standardiser[:, 0])
    paths = (fit.trace(alphas) * scale).T
    order = np.argsort(-np.abs(fit.slopes[:, 0] * scale), kind="stable")
    named = order if len(order) <= len(style.PALETTE) else order[:MOST_NAMED]
    rest = order[len(named) :]
    rest = rest[np.argsort(-np.abs(paths[rest]).max(axis=1), kind="stable")[:MOST_LINES]]
    figure, axes = style.figure(height=3.8)
    lines = np.stack([np.broadcast_to(alphas, paths[rest].shape), paths[rest]], axis=-1)
    style.crowd(axes, lines)
    marker = "o" if len(alphas) < 15 else None
    for place, (j, name) in enumerate(zip(named, fit.problem.features.labels(named), strict=True)):
        axes.plot(
            alphas, paths[j], color=style.colour(place), marker=marker, label=style.short(name)
        )
    style.reference_line(axes, y=0, linestyle="-")
    alpha_axis(axes, alphas, fit.tuning.alpha[0])
    axes.set_ylabel("Standardised coefficient")
    style.legend(figure)
    return figure

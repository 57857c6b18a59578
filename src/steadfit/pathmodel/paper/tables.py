"""Which tables a paper has, in a journal's order."""

from collections.abc import Iterator

from steadfit.base.table import PaperTable
from steadfit.pathmodel.fitted import Fitted
from steadfit.pathmodel.options import PathOptions
from steadfit.pathmodel.paper import measurement, structure
from steadfit.pathmodel.paper.cells import Frames


def paper_tables(
    fitted: Fitted, options: PathOptions, frames: Frames, beside: Frames
) -> Iterator[PaperTable]:
    """`frames` are the fit's tables, and `beside` those of the same model by least squares."""
    yield measurement.sample(fitted, frames, options.group)
    yield from measurement.measures(fitted, frames, beside)
    yield from measurement.discriminant(fitted, beside)
    if "method_bias" in frames:
        yield measurement.method_bias(frames["method_bias"])
    if fitted.design.edges:
        yield structure.hypotheses(fitted, frames, beside)
        yield from structure.mediation(fitted, frames, beside)
        yield from structure.moderation(fitted, frames, beside)
        yield structure.prediction(fitted, frames, beside, options.folds)

"""The usual checks for common method bias, which can raise an alarm but never clear a study."""

import numpy as np
import pandas as pd

from steadfit.base.section import Section
from steadfit.base.table import flag
from steadfit.base.words import joined
from steadfit.pathmodel import assessment
from steadfit.pathmodel.fitted import Fitted
from steadfit.pathmodel.moments import submatrix

MOST_SHARE, MOST_VIF = 0.5, 3.3
CAPTIONS = {
    "method_bias": "Harman’s share of the items’ variance in their first principal component, "
    "and each score’s VIF on all the others. Both miss much method bias, and strong true paths "
    "raise both.",
}
METHOD = (
    "Common method bias was screened for by Harman’s share in the first principal component "
    "(Podsakoff et al., 2003) and by full-collinearity VIFs (Kock, 2015); neither can rule it out."
)


def section(fitted: Fitted) -> Section:
    design, estimates = fitted.design, fitted.by_least_squares.fit.estimates
    asked = design.asked
    if len(asked) < 2 or not fitted.is_survey:
        return Section()
    W = estimates.item_weights[0, 0]
    R = estimates.correlation[0, 0, : len(W), : len(W)]
    items = [j for k in asked for j in design.blocks[k]]
    share = np.linalg.eigvalsh(submatrix(R, items))[-1] / len(items)
    vif = assessment.variance_inflation(W[:, asked].T @ R @ W[:, asked])
    values, limits = np.r_[share, vif], np.r_[MOST_SHARE, [MOST_VIF] * len(vif)]
    frame = pd.DataFrame(
        {
            "measure": ["Harman’s share", *["full-collinearity VIF"] * len(vif)],
            "construct": [None, *fitted.named(asked)],
            "estimate": values,
            "limit": limits,
            "flag": flag((values > limits, "above the limit")),
        }
    )
    few = ", as it easily may with so few constructs" * (len(asked) < 4)
    signs = [f"one component holds {share:.0%} of the items’ variance{few}"] * bool(
        share > MOST_SHARE
    )
    if high := fitted.named(np.array(asked)[vif > MOST_VIF]):
        signs.append(f"the full-collinearity VIF is over {MOST_VIF} for {joined(high)}")
    findings = (
        [f"A reviewer may suspect common method bias: {', and '.join(signs)}."] if signs else []
    )
    return Section(fitted.tables({"method_bias": frame}, CAPTIONS), findings, [METHOD])

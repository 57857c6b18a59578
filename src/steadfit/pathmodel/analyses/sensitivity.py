"""The smallest path that this sample could detect. Power at the observed paths would only restate
their p-values."""

import numpy as np
import pandas as pd

from steadfit.base.section import Section
from steadfit.base.words import joined
from steadfit.pathmodel.fitted import Fitted, arrows
from steadfit.stats import power

PATHS, EFFECTS = (0.1, 0.2, 0.3), (0.02, 0.15, 0.35)
MEDIUM_PATH = 0.3
CAPTIONS = {
    "detectable_paths": "The smallest path with 80% power: by the inverse square root of n, and "
    "by the bootstrap's standard error, which allows for collinearity and measurement error.",
    "sample_sizes": "The rows needed for 80% power in a two-sided test: of a path by the inverse "
    "square root rule, and of all the predictors in the widest equation by the noncentral F.",
}


def section(fitted: Fitted) -> Section:
    own, hypotheses = fitted.by_least_squares, fitted.design.model.hypotheses
    if not hypotheses:
        return Section()
    alpha, n = 1 - fitted.options.confidence, own.fit.size
    paths = own.paths.iloc[list(map(fitted.design.model.paths.index, hypotheses))]
    apart = np.array([power.errors_apart(alpha, 2 - abs(x.sign)) for x in hypotheses.values()])
    frame = paths[["source", "target"]].assign(by_sample_size=apart / np.sqrt(n))
    findings = []
    if own.inference:
        frame["by_std_error"] = apart * paths["std_error"]
        weak = (
            paths["p_value"].notna() & ~paths["significant"] & (frame["by_std_error"] > MEDIUM_PATH)
        )
        sizes = zip(arrows(frame[weak]), frame.loc[weak, "by_std_error"], strict=True)
        if named := [f"{path} ({size:.2f})" for path, size in sizes]:
            findings.append(
                "Too little power to rule out a medium path. The smallest that could be detected "
                f"is given for each: {joined(named)}."
            )
    widest = max(len(fitted.design.equations[k][1]) for k in fitted.design.written_targets)
    needs = [("path", size, power.rows_for_path(size, alpha)) for size in PATHS]
    needs += [("f²", size, power.rows_for_effect(size, widest, alpha)) for size in EFFECTS]
    frames = {
        "detectable_paths": frame.reset_index(drop=True),
        "sample_sizes": pd.DataFrame(needs, columns=["measure", "effect", "n"]),
    }
    method = (
        f"By the inverse square root rule (Kock and Hadaya, 2018), the sample had 80% power for a "
        f"path of {power.errors_apart(alpha) / np.sqrt(n):.2f} in a two-sided test."
    )
    return Section(fitted.tables(frames, CAPTIONS), findings, [method])

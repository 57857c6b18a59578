"""What each table holds, and how to read it."""

_ABOUT_PATH_COLUMNS = {
    "estimate": "Standardised path coefficients.",
    "null_value": "A path between a second-order construct and its component is tested against "
    "its null value, which it would have under independence.",
    "band_lower": "A band holds at all levels of τ at once.",
    "p_value": "No p-value can be smaller than the number of resamples allows.",
}
_FIXED = {
    "level_tests": "Whether each path is the same at all levels of τ, judged by its largest "
    "standardised difference between two levels.",
    "level_differences": "Each path at one level of τ less the same path at a lower one. The "
    "p-values are not adjusted for the number of pairs.",
    "indirect_effects": "The product of the paths along each route.",
    "mediation": "The direct effect beside the sum of the indirect ones. The interval and test are "
    "those of the indirect effect.",
    "total_effects": "Direct and indirect effects together.",
    "simple_slopes": "The source's effect with the moderator at its mean, and one SD either side.",
    "loadings": "The slope of each standardised indicator on its construct's score. In mode A, "
    "0.708 or more is usually asked for.",
    "weights": "Each score is this weighted sum of its standardised indicators.",
    "communality": "Each indicator's pseudo-R² on its score, that times the construct's own "
    "(redundancy), and their quantile correlation.",
    "least_squares_paths": "The same model by classical least squares, on all rows.",
    "effect_sizes": "f² with the scores held fixed (0.02 small, 0.15 medium, 0.35 large), and the "
    "collinearity of each equation's predictors.",
    "reliability": "Internal consistency and convergent validity of mode A constructs, by "
    "least squares on the rows that have weight.",
    "htmt": "Heterotrait–monotrait ratios of correlations, which should stay under 0.85 or 0.90. "
    "The bootstrap upper bound is one-sided.",
    "fornell_larcker": "√AVE on the diagonal, and the constructs' correlations below it.",
    "cross_loadings": "Each indicator's correlation with every score.",
    "item_vif": "Collinearity within each block. It matters in mode B.",
    "model_fit": "Standardised root mean square residual, with the constructs freely correlated "
    "(saturated) or related by the paths alone (estimated).",
    "group_scores": "Scores by group, from the model fitted to everyone.",
    "score_tests": "The group's mean score less the other's, with Welch's interval and test. The "
    "rank test is Mann and Whitney's.",
    "group_paths": "The model refitted within each group.",
    "group_differences": "The group's path less the other's, tested by permutation. The bootstrap "
    "p-value is that of PLS-MGA. Both are two-sided.",
    "invariance": "MICOM. Paths can be compared where invariance is at least partial: both groups' "
    "weights give the same composite. Full invariance adds equal means and variances.",
    "prediction": "PLSpredict, by least squares: held-out errors in each indicator's units, "
    "beside a linear regression's. Q² above 0 beats the training mean.",
    "prediction_tests": "CVPAT: mean squared error on held-out rows against each benchmark's. A "
    "negative difference favours the path model.",
    "pruned": "Indicators removed, in order, each with its loading at that time.",
    "outliers": "Rows given no weight in the fit, and the indicators that were extreme. They still "
    "have scores.",
    "scores": "Standardised construct scores.",
}


def captions(path_columns: list[str], by_quantiles: bool) -> dict[str, str]:
    about_paths = (words for name, words in _ABOUT_PATH_COLUMNS.items() if name in path_columns)
    share = "check loss (pseudo-R²)" if by_quantiles else "variance"
    return _FIXED | {
        "paths": " ".join(about_paths),
        "r_squared": f"The share of each construct's {share} that its predictors explain.",
    }

"""Nested accuracy on four public gene sets, beside two peers on the same folds.

python -m benchmarks.studies.screening_accuracy [REPEATS]
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import steadfit as sf

FOLDER = Path(__file__).resolve().parents[3] / "shared/data/screening"
SETS = {
    "Leukemia": "golub_leukemia",
    "Colon": "alon_colon",
    "SRBCT": "khan_srbct",
    "Prostate": "singh_prostate",
}


def peers(n):
    f_test = make_pipeline(SelectKBest(f_classif), StandardScaler(), LogisticRegression())
    keep = int(n / np.log(n))
    yield GridSearchCV(f_test, {"selectkbest__k": [2, 4, 8, keep]})
    lasso = OneVsRestClassifier(LogisticRegression(l1_ratio=1, solver="liblinear", random_state=0))
    grid = {"onevsrestclassifier__estimator__C": [0.1, 1, 10]}
    yield GridSearchCV(make_pipeline(StandardScaler(), lasso), grid)


def accuracies(X, y, seed):
    default = sf.classify(X, y, seed=seed)
    marginal = sf.classify(X, y, method="ad-sis", seed=seed)
    folds = PredefinedSplit(default.held_out.folds)
    weights = np.bincount(default.held_out.folds)
    others = [
        np.average(cross_val_score(m, X, y, cv=folds), weights=weights) for m in peers(len(y))
    ]
    shuffled = sf.classify(X, np.random.default_rng(seed).permutation(y), seed=seed)
    chance = 1 / len(np.unique(y))
    return default.accuracy, marginal.accuracy, *others, shuffled.balanced_accuracy, chance


def main(repeats):
    warnings.simplefilter("ignore")
    print("| Data | `ad-rerank` | `ad-sis` | `f_classif` + logistic | L1-logistic |", end=" ")
    print("Shuffled labels, balanced (chance) |\n" + "|---" * 6 + "|")
    for name, file in SETS.items():
        data = sf.read_dataset(FOLDER / f"{file}.csv.gz", target="class")
        X, y = data.features.values, data.target.to_numpy(str)
        *means, shuffled, chance = np.mean([accuracies(X, y, s) for s in range(repeats)], axis=0)
        cells = (f"{a:.3f} ± {np.sqrt(a * (1 - a) / len(y)):.3f}" for a in means)
        print(f"| {name} |", " | ".join(cells), f"| {shuffled:.3f} ({chance:.2f}) |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)

"""How well scores tell classes apart."""

import numpy as np

Curve = tuple[np.ndarray, np.ndarray]


def roc_curve(
    scores: np.ndarray, is_member: np.ndarray, weights: np.ndarray | float = 1.0
) -> Curve:
    """The false and the true positive rates, as the threshold falls through the distinct scores."""
    step = np.unique(-scores, return_inverse=True)[1]
    false, true = (
        np.r_[0, np.bincount(step, rows * weights).cumsum()] for rows in (~is_member, is_member)
    )
    return false / false[-1], true / true[-1]


def area_under(curve: Curve) -> float:
    return float(np.trapezoid(curve[1], curve[0]))


def confusion(true: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Counts, [true class, predicted class]."""
    return np.bincount(true * classes + predicted, minlength=classes**2).reshape(classes, classes)

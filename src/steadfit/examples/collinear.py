"""Simulated data with collinear predictors, on which shrinkage beats least squares."""

import numpy as np
import pandas as pd

from steadfit.base.seeds import stream

# Each constituent of a grain: its mean and SD in per cent, and its bands as (nm, width, height).
_CONSTITUENTS = {
    "protein": (12, 1.8, [(1510, 45, 0.9), (2055, 50, 1.3), (2180, 45, 1.6)]),
    "moisture": (11, 1.2, [(1450, 60, 1.5), (1940, 65, 2.6)]),
    "starch": (68, 2.5, [(1200, 55, 0.15), (1540, 90, 0.35), (2100, 85, 0.6), (2290, 60, 0.4)]),
    "oil": (3, 0.6, [(1210, 35, 0.9), (1730, 40, 1.7), (2310, 35, 2.2)]),
}

BODY_SLOPES = {"height": -0.15, "weight": 0.1, "waist": 0.45, "hip": 0.1}
BODY_SLOPES |= {"chest": 0.05, "thigh": 0.15, "neck": -0.2, "arm": 0.1}


def spectra(n: int = 80, *, wavelengths: int = 66, seed: int = 0) -> pd.DataFrame:
    """The `protein` content of grain samples, and their near-infrared absorbances.

    Four constituents and a drifting baseline make all the columns, so neighbours are nearly equal.
    """
    rng = stream(seed)
    nm = np.linspace(1100, 2400, wavelengths)
    absorbance = 0.3 + rng.normal(0, 0.01, (n, 1)) + rng.normal(0, 0.01, (n, 1)) * (nm / 1750 - 1)
    contents = {}
    for name, (mean, sd, bands) in _CONSTITUENTS.items():
        contents[name] = rng.normal(mean, sd, n)
        shape = sum(height * np.exp(-(((nm - at) / width) ** 2) / 2) for at, width, height in bands)
        absorbance += np.outer(contents[name] / 100, shape)
    absorbance += rng.normal(0, 0.002, absorbance.shape)
    table = pd.DataFrame(absorbance.round(5), columns=[f"nm{round(at, 2):g}" for at in nm])
    table.insert(0, "protein", (contents["protein"] + rng.normal(0, 0.25, n)).round(2))
    return table


def body_fat(n: int = 40, *, seed: int = 0) -> pd.DataFrame:
    """Per cent body `fat`, and eight measurements (cm and kg) that mostly measure one thing.

    The true slopes are `BODY_SLOPES`, and the errors have an SD of 3.
    """
    rng = stream(seed)
    frame, girth = rng.normal(size=(2, n))
    sizes = {  # mean, and the SDs due to frame, to girth and to neither
        "height": (177, 6.5, 0, 1.5),
        "weight": (81, 5.5, 11, 1.2),
        "waist": (92, 1.5, 10, 1.6),
        "hip": (100, 2.2, 6.3, 1.0),
        "chest": (101, 2, 7.5, 1.4),
        "thigh": (59, 1.2, 4.6, 1.0),
        "neck": (38, 0.8, 2, 0.5),
        "arm": (32, 0.7, 2.6, 0.6),
    }
    table = pd.DataFrame(
        {
            name: (mean + by_frame * frame + by_girth * girth + rng.normal(0, own, n)).round(1)
            for name, (mean, by_frame, by_girth, own) in sizes.items()
        }
    )
    fat = sum(slope * (table[name] - sizes[name][0]) for name, slope in BODY_SLOPES.items())
    table.insert(0, "fat", np.round(25 + fat + rng.normal(0, 3, n), 1))
    return table

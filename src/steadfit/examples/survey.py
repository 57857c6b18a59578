"""A simulated customer survey, with mediation, moderation and two groups."""

import numpy as np
import pandas as pd

from steadfit.base.seeds import stream

MODEL = """\
# A simulated customer survey, answered on seven-point scales.
service      <~ speed + courtesy + coverage
image        =~ image1 + image2 + image3
satisfaction =~ sat1 + sat2 + sat3
switching    =~ cost1 + cost2 + cost3
loyalty      =~ loyal1 + loyal2 + loyal3

satisfaction ~ service + image
loyalty      ~ satisfaction + image + switching + satisfaction:switching
"""

_LOADINGS = (0.85, 0.8, 0.75)
_CUTS = (-1.9, -1.25, -0.65, 0.0, 0.65, 1.3)
_ANSWERS = (
    "Strongly disagree",
    "Disagree",
    "Somewhat disagree",
    "Neutral",
    "Somewhat agree",
    "Agree",
    "Strongly agree",
)


def survey(n: int = 400, seed: int = 0) -> pd.DataFrame:
    """Answers from 1 to 7 for `MODEL`, and each respondent's `plan`.

    Service acts on loyalty only through satisfaction, and image acts both ways. Satisfaction
    matters less to loyalty where switching costs are high. Service matters more to satisfaction
    on the contract plan (0.6) than on the prepaid one (0.2).
    """
    rng = stream(seed)

    def noise(sd: float = 1.0) -> np.ndarray:
        return sd * rng.standard_normal(n)

    contract, shared = rng.random(n) < 0.55, noise()
    answers = {name: 0.5 * shared + noise(0.87) for name in ("speed", "courtesy", "coverage")}
    service = 0.6 * answers["speed"] + 0.45 * answers["courtesy"] + 0.35 * answers["coverage"]
    image, switching = 0.4 * service + noise(0.92), noise()
    satisfaction = np.where(contract, 0.6, 0.2) * service + 0.35 * image + noise(0.75)
    loyalty = (0.5 - 0.22 * switching) * satisfaction + 0.2 * image + 0.2 * switching + noise(0.7)
    blocks = {"image": image, "sat": satisfaction, "cost": switching, "loyal": loyalty}
    for stem, factor in blocks.items():
        for number, loading in enumerate(_LOADINGS, start=1):
            answers[f"{stem}{number}"] = loading * factor + noise(np.sqrt(1 - loading**2))
    ratings = {name: 1 + np.searchsorted(_CUTS, latent) for name, latent in answers.items()}
    return pd.DataFrame({"plan": np.where(contract, "contract", "prepaid"), **ratings})


def exported(n: int = 400, seed: int = 0) -> pd.DataFrame:
    """The same as a platform exports it: in words, with gaps, `sat2` reversed, and an `age`."""
    data, rng = survey(n, seed), stream(seed, 1)
    data["sat2"] = 8 - data["sat2"]
    for name in data.columns[1:]:
        words = np.array(_ANSWERS, object)[data[name] - 1]
        data[name] = np.where(rng.random(n) < 0.02, rng.choice(["", "Don't know"], n), words)
    return data.assign(age=rng.integers(18, 70, n))

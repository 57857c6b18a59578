"""A simulated wearable study, in the shape of Cheng and Yi's: no real subject is in it.

A subject has an overall factor η of unit variance, and one factor for each signal,

    ξ = β η + (σ + γ η) δ,    δ standard normal,

so that the τ-quantile of ξ has the slope β + γ z_τ on η. Each ξ sets its signal's level and spread.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from steadfit.base.seeds import stream

LEVELS = (0.1, 0.25, 0.5, 0.75, 0.9)
DAY = 86_400
YOUNG_LEAD = 1.0  # how far η is higher among the young, in SDs within a group


class Signal(NamedTuple):
    beta: float
    gamma: float
    mean: float
    between: float  # the level's change for one unit of ξ
    within: float  # the SD of a subject's readings, which one unit of ξ multiplies by e^widening
    widening: float
    rhythm: float  # the daily amplitude
    decimals: int
    drop_out: float  # what the device writes when it loses contact


SIGNALS = {
    "heart_rate": Signal(0.95, 0.09, 74, 8, 4, 0.15, 5, 0, 255),
    "spo2": Signal(-0.64, 0.16, 95, 1.1, 0.6, -0.15, 0.3, 1, 0),
    "temperature": Signal(0.3, 0.2, 36.5, 0.25, 0.1, 0.15, 0.25, 2, 0),
    "respiration": Signal(0.76, 0.13, 17, 2, 1, 0.15, 1, 1, 65_535),
}


def true_paths(tau: float = 0.5) -> dict[str, float]:
    """The slope of each signal's factor on the overall one. At 0.5 it is also the mean's."""
    z = NormalDist().inv_cdf(tau)
    return {name: signal.beta + signal.gamma * z for name, signal in SIGNALS.items()}


def factors(older: int = 59, young: int = 10, *, seed: int = 0) -> pd.DataFrame:
    """The group and the true factors of each subject."""
    rng, n = stream(seed, 0), older + young
    is_young, share = np.arange(n) >= older, young / n
    eta = rng.standard_normal(n) + YOUNG_LEAD * (is_young - share)
    eta = np.clip(eta / np.sqrt(1 + YOUNG_LEAD**2 * share * (1 - share)), -3, 3)
    table = pd.DataFrame(
        {"group": np.where(is_young, "young", "older"), "overall": eta},
        index=pd.Index([f"S{k:0{len(str(n))}d}" for k in range(1, n + 1)], name="subject"),
    )
    for name, signal in SIGNALS.items():
        sigma = np.sqrt(1 - signal.beta**2 - signal.gamma**2)
        table[name] = signal.beta * eta + (sigma + signal.gamma * eta) * rng.standard_normal(n)
    return table


def study(
    older: int = 59, young: int = 10, *, days: int = 2, interval: int = 120, seed: int = 0
) -> pd.DataFrame:
    """One row about every `interval` seconds: subject, group, time and the four signals.

    Subjects start on different days and hours, stop early, and take the device off for hours.
    One reading in 200 is a drop-out code.
    """
    truth, rng = factors(older, young, seed=seed), stream(seed, 1)
    n, slots = len(truth), days * DAY // interval
    elapsed = np.arange(slots) * interval + rng.integers(0, interval, (n, slots))
    worn = elapsed < days * DAY * rng.uniform(0.85, 1, (n, 1))
    for off, hours in zip(
        rng.uniform(0, days * DAY, (2, n, 1)), rng.exponential(1.5, (2, n, 1)), strict=True
    ):
        worn &= (elapsed < off) | (elapsed > off + 3600 * hours)
    start = DAY * rng.integers(0, 14, (n, 1)) + rng.integers(7 * 3600, 20 * 3600, (n, 1))
    who, seconds = np.nonzero(worn)[0], (start + elapsed)[worn]
    quarter = seconds % DAY // (DAY // 4)
    rhythm = np.cos(2 * np.pi * (seconds / DAY - 15 / 24))
    readings = pd.DataFrame(
        {
            "subject": pd.Categorical.from_codes(who, truth.index),
            "group": pd.Categorical(truth["group"])[who],
            "time": (np.datetime64("2025-05-05T00:00:00") + seconds).astype("M8[ns]"),
        }
    )
    for name, signal in SIGNALS.items():
        factor = truth[name].to_numpy()[:, None]
        level = signal.mean + signal.between * (factor + 0.3 * rng.standard_normal((n, 4)))
        spread = signal.within * np.exp(signal.widening * (factor + rng.standard_normal((n, 4))))
        values = level[who, quarter] + signal.rhythm * rhythm
        values += spread[who, quarter] * rng.standard_normal(len(who))
        values = np.minimum(values, 100) if name == "spo2" else values
        lost = rng.random(len(who)) < 0.005
        readings[name] = np.where(lost, signal.drop_out, values.round(signal.decimals))
    return readings

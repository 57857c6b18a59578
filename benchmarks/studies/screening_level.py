"""How often null columns pass a threshold, as a multiple of how often they should.

python -m benchmarks.studies.screening_level [COLUMNS]
"""

import sys

import numpy as np

import steadfit as sf

N, LEVELS = 200, (0.05, 1e-3, 1e-5)
CLASSES = {"100 + 100": (100, 100), "180 + 20": (180, 20), "120 + 60 + 20": (120, 60, 20)}


def null_columns(rng, p):
    shape = (N, p)
    yield "Continuous", rng.standard_normal(shape)
    yield "Rounded to whole SDs", rng.standard_normal(shape).round()
    yield "Rare genotypes (0.5 to 5%)", rng.binomial(2, rng.uniform(0.005, 0.05, p), shape)
    yield "90% zeros", rng.exponential(size=shape) * (rng.random(shape) < 0.1)
    yield "30% missing", np.where(rng.random(shape) < 0.3, np.nan, rng.standard_normal(shape))


def main(p):
    print("| Columns | Classes |", " | ".join(f"AD at {a:g}" for a in LEVELS), end=" ")
    print("| MV at 0.001 | KS at 0.001 |\n" + "|---" * 7 + "|")
    for kind, X in null_columns(np.random.default_rng(0), p):
        for name, sizes in CLASSES.items():
            y = np.repeat(np.arange(len(sizes)), sizes)
            ad, mv, ks = (sf.screen(X, y, method=f"{m}-sis").p_values for m in ("ad", "mv", "ks"))
            cases = [*((ad, level) for level in LEVELS), (mv, 1e-3), (ks, 1e-3)]
            ratios = (f"{np.mean(values <= level) / level:.2f}" for values, level in cases)
            print(f"| {kind} | {name} |", " | ".join(ratios), "|", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500_000)

"""The options of a path model, and of the analyses that are run on a fit."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from steadfit.base.checks import checked
from steadfit.base.errors import InputError
from steadfit.base.missing import Codes, missing_codes
from steadfit.base.option_text import by_name, from_text, number, split
from steadfit.base.options import Seeded, option

MODEL, QUANTILES, INFERENCE, DATA = "Model", "Quantiles", "Inference", "Data"
MOST_LEVELS = 99
MOST = 100_000
Scheme = Literal["path", "centroid", "factorial", "quantile"]


def _typed_scales(texts: list[str]) -> list[Any]:
    """A pair's words may hold commas."""
    pairs = re.compile(r"\s*([^=]+?)\s*=\s*([^=,]+?)\s*(?:,|$)")
    if any("=" in text and pairs.sub("", text) for text in texts):
        raise ValueError
    return [{x: number(y) for x, y in pairs.findall(text)} or split([text]) for text in texts]


def _scales(given: Any) -> tuple[dict[str, float | None], ...]:
    """From one scale or several, each a mapping or its words in order. None is no answer."""
    if isinstance(given, str):
        given = from_text(PathOptions.declared["answers"], [given])
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        given = [given]
    if (given := list(given)) and all(isinstance(each, str) for each in given):
        given = [given]
    scales = []
    for each in given:
        if not isinstance(each, Mapping):
            words = checked("answers", each, Sequence[str])
            each = {text: at for at, text in enumerate(words, 1)}
        scales.append({str(x): checked("answers", y, float | None) for x, y in each.items()})
    return tuple(scales)


class PathOptions(Seeded):
    scheme: Scheme = option(
        None,
        "Inner weights: path, centroid (the default with `tau`), factorial or quantile.",
        MODEL,
    )
    higher_order: Literal["auto", "repeated", "two-stage"] = option(
        "auto", "repeated indicators, or two-stage, which auto takes where it can.", MODEL
    )
    classic: bool = option(
        False, "Classical PLS, as in SmartPLS and seminr: no correction, and mean filling.", MODEL
    )
    consistent: bool | Literal["auto"] | Sequence[str] = option(
        "auto",
        "Consistent PLS, or no correction, in place of the default one for measurement error.",
        MODEL,
    )
    reliability: Mapping[str, Any] | None = option(
        None,
        "Of constructs with one item, such as overall=0.8.",
        MODEL,
        by_name(number, alone=False),
    )
    ridge: Literal["loo"] | float | None = option(
        None, "A penalty for collinear blocks and equations, or loo to choose.", MODEL, least=0
    )
    prune: float | None = option(
        None, "Remove indicators with a loading below this, such as 0.4.", MODEL, above=0, below=1
    )
    tol: float = option(None, "Stop when no weight moves by this much.", MODEL, above=0, below=1)
    max_iterations: int = option(None, "Stop after this many.", MODEL, least=1, most=MOST)
    tau: Sequence[float] | None = option(
        None, "Levels, such as 0.1,0.5,0.9. Least squares if none.", QUANTILES, above=0, below=1
    )
    smoothing: Literal["auto"] | float = option(
        "auto", "The check loss's bandwidth in SDs, or 0 for exact fits.", QUANTILES, least=0
    )
    ratings: Literal["auto"] | Sequence[str] | bool = option(
        "auto", "The items that are rating scales. auto finds them; or `ratings=False`.", QUANTILES
    )
    median_outer: bool = option(False, "Estimate the weights at the median.", QUANTILES)
    bootstrap: Literal[0] | int = option(
        0, "Resamples for intervals and tests, such as 5000.", INFERENCE, least=2, most=MOST
    )
    interval: Literal["percentile", "bca"] = option("percentile", "percentile or bca.", INFERENCE)
    confidence: float = option(0.95, "The intervals' level.", INFERENCE, above=0.5, below=1)
    group: str | None = option(
        None, "Compare the groups of this column: scores, paths and MICOM.", INFERENCE
    )
    groups: Sequence[str] = option((), "Compare only these groups, such as Male,Female.", INFERENCE)
    permutations: int | None = option(
        None, "How many, for groups and second-order paths.", INFERENCE, least=1, most=MOST
    )
    folds: Literal[0] | int = option(
        0, "Run PLSpredict and CVPAT with this many, such as 10.", INFERENCE, least=2, most=MOST
    )
    repeats: int = option(10, "How often to draw the folds.", INFERENCE, least=1, most=MOST)
    antecedents: Literal["earliest", "direct"] = option(
        "earliest", "Predict from the earliest constructs, or from the direct causes.", INFERENCE
    )
    reverse: Sequence[str] = option((), "Reverse-worded items, such as sat2,sat4.", DATA)
    answers: Any = option(
        (),
        "Worded answers from lowest to highest, or as Never=0,Often=3. Repeat it for each scale.",
        DATA,
        _typed_scales,
    )
    categorical: Sequence[str] = option((), "Columns in paths whose numbers are categories.", DATA)
    describe: Sequence[str] = option((), "More columns for the table of the sample.", DATA)
    where: Sequence[str] = option(
        (), "Keep the rows that meet a condition, such as 'age >= 18'.", DATA, list
    )
    sample_weight: str | None = option(None, "The column of sampling weights.", DATA)
    drop_flagged: bool = option(False, "Leave out careless, copied and mostly empty rows.", DATA)
    n: int | None = option(
        None, "The sample size, if the data is a correlation matrix.", DATA, least=5, most=10**9
    )
    missing: Literal["em", "mean", "listwise"] = option(
        None, "em, or with `classic` mean filling; or listwise.", DATA
    )
    missing_codes: Any = option((), "Values that mean missing, such as -99.", DATA)
    check_codes: bool = option(True, "Stop at an undeclared missing code, like -99.", DATA)
    robust: bool | Literal["auto"] = option(
        "auto", "Give no weight to outlying rows. On with `tau`, else off.", DATA
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.tau is not None and not 0 < len(self.tau) <= MOST_LEVELS:
            raise InputError(f"`tau` takes 1 to {MOST_LEVELS} levels, or none for least squares.")
        self._fill(
            tau=self.tau and tuple(sorted(set(self.tau))),
            scheme=self.scheme or ("centroid" if self.tau else "path"),
            tol=self.tol or (1e-5 if self.tau else 1e-7),
            max_iterations=self.max_iterations or (200 if self.tau else 300),
            robust=bool(self.tau) if self.robust == "auto" else self.robust,
            missing_codes=(*self.codes.numbers, *self.codes.texts),
            answers=_scales(self.answers or ()),
        )
        exact = self.smoothing == 0 and not self.robust
        published = self.tau and (exact or self.median_outer or self.scheme == "quantile")
        classic = self.classic or bool(published and self.consistent == "auto")
        self._fill(
            classic=classic,
            consistent=False if classic and self.consistent == "auto" else self.consistent,
            missing=self.missing or ("mean" if classic else "em"),
        )
        self._refuse_ignored()

    def _refuse_ignored(self) -> None:
        if self.reliability and self.consistent != "auto":
            raise InputError("`reliability` is for the default correction. Leave out the other.")
        if self.groups and self.group is None:
            raise InputError("`groups` chooses among those of a column. Name it with `group`.")
        by_rows = ("tau", "group", "folds", "where", "sample_weight", "drop_flagged", "robust")
        needing = [name for name in (*by_rows, "categorical", "describe") if getattr(self, name)]
        needing += ["interval='bca'"] * (self.interval == "bca") + ["ridge='loo'"] * (
            self.ridge == "loo"
        )
        if self.n and needing:
            raise InputError(f"`{needing[0]}` needs the respondents' rows, which a matrix lacks.")
        if self.tau:
            misplaced = {
                "consistent": self.consistent != "auto" and self.consistent,
                "ridge": self.ridge,
            }
            advice = "is for least squares. Leave it out, or leave out `tau`"
        else:
            misplaced = {
                "scheme='quantile'": self.scheme == "quantile",
                "smoothing": self.smoothing not in ("auto", 0),
                "ratings": self.ratings and self.ratings != "auto",
                "median_outer": self.median_outer,
            }
            advice = "is for quantile fits. Give `tau` too, such as 0.25,0.5,0.75"
        for name, used in misplaced.items():
            if used:
                raise InputError(f"The option `{name}` {advice}.")

    @property
    def levels(self) -> tuple[float, ...]:
        """Empty for least squares."""
        return tuple(self.tau or ())

    @property
    def codes(self) -> Codes:
        return missing_codes(self.missing_codes)

    def nearest_level(self, tau: float = 0.5) -> int:
        distances = [abs(level - tau) for level in self.levels or [tau]]
        return distances.index(min(distances))

"""The options of screening and of the classifier."""

from typing import Any, Literal

from steadfit.base.checks import check_one_of
from steadfit.base.options import Seeded, option

INDEX_NAMES = ("mv", "ad", "ks")
ITERATIONS = ("sis", "isis", "rerank")
Method: Any = Literal[tuple(f"{index}-{kind}" for index in INDEX_NAMES for kind in ITERATIONS)]


class MarkerOptions(Seeded):
    slices: int | None = option(None, "Cut a continuous target into this many classes.", least=2)
    depth: bool | Literal["auto"] = option(
        "auto", "Test counts at equal depth. By default, if their depth goes with the target."
    )
    scale: Literal["auto", "linear", "log2", "ln", "none"] = option(
        "auto", "For fold changes, the values' scale: linear, log2, ln, or none."
    )


class SelectionOptions(MarkerOptions):
    method: Method = option(
        "ad-rerank", f"An index ({', '.join(INDEX_NAMES)}), then -sis, -isis or -rerank."
    )
    keep: int | None = option(None, "Features to keep; n / ln n if not given.", least=1)
    ties: Literal["symmetric", "right"] = option(
        "symmetric", "symmetric scores x and −x alike; right is the published rule."
    )
    step: int = option(5, "Features that each round of isis adds.", least=1)

    @property
    def index(self) -> str:
        return self.method.partition("-")[0]

    @property
    def iteration(self) -> str:
        return self.method.partition("-")[2]


class ScreenOptions(SelectionOptions):
    fdr: float | None = option(
        None, "Keep instead every feature whose q-value is at most this.", above=0, below=1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_one_of(keep=self.keep, fdr=self.fdr)
        if self.fdr is not None:  # p-values describe marginal scores only
            self._fill(method=f"{self.index}-sis")


class ClassifyOptions(SelectionOptions):
    folds: int = option(5, "Outer folds, which judge the classifier.", least=2)

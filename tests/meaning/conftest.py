"""Readers of prose and of figures, and studies whose truth is known."""

import re
from numbers import Real

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.colors import to_hex

import steadfit as sf

NUMBER = r"([-+−]?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d+)?)"


class Printed(float):
    """A number in a sentence. It equals any value that rounds to it."""

    def __new__(cls, text):
        plain = text.replace(",", "").replace("−", "-")
        digits, _, power = plain.partition("e")
        number = super().__new__(cls, plain)
        number.slack = 0.501 * 10.0 ** (int(power or 0) - len(digits.partition(".")[2]))
        return number

    def __eq__(self, other):
        return abs(self - other) <= self.slack if isinstance(other, Real) else NotImplemented

    def __ne__(self, other):
        return not self == other


class Prose(str):
    """Sentences in any order and letter case. In a fragment, # stands for a number."""

    def _find(self, fragment, tail=""):
        pattern = NUMBER.join(map(re.escape, fragment.split("#")))
        start = r"(?<![\d.])" * fragment[0].isdigit()
        return re.search(start + pattern + tail, self, re.IGNORECASE)

    def __contains__(self, fragment):
        return self._find(fragment) is not None

    def numbers(self, fragment):
        assert fragment in self
        return [Printed(text) for text in self._find(fragment).groups()]

    def number(self, fragment):
        (only,) = self.numbers(fragment)
        return only

    def after(self, fragment):
        """The rest of the sentence."""
        assert fragment in self
        return Prose(self._find(fragment, r"(.*?)(?:\.\s|\.?$)").groups()[-1].strip())

    @property
    def names(self):
        return re.findall(r"'([^']+)'", self)

    @property
    def arrows(self):
        return re.findall(r"[\w:]+(?: → \w+)+", self)


@pytest.fixture(scope="session")
def prose():
    return Prose


@pytest.fixture(scope="session")
def findings():
    return lambda result: Prose(" ".join(result.findings()))


@pytest.fixture(scope="session")
def methods():
    return lambda result: Prose(result.methods())


@pytest.fixture(scope="session")
def notes():
    return lambda result: Prose(" ".join(result.notes))


class Drawn:
    """What one axes shows, in the units of its data."""

    def __init__(self, axes):
        self.axes = axes
        self.title = axes.get_title("left") or axes.get_title()
        self.xlabel, self.ylabel = axes.get_xlabel(), axes.get_ylabel()
        self.lines = [line for line in axes.lines if line.get_transform() == axes.transData]
        self.scatters = self._collections(PathCollection)
        self.bands = self._collections(PolyCollection)
        self.bars = self._collections(LineCollection)
        self.verticals = self._across(axes.get_xaxis_transform(), 0)
        self.horizontals = self._across(axes.get_yaxis_transform(), 1)

    def _collections(self, kind):
        return [each for each in self.axes.collections if isinstance(each, kind)]

    def _across(self, transform, side):
        lines = [line for line in self.axes.lines if line.get_transform() == transform]
        return sorted(line.get_xydata()[0, side] for line in lines)

    @property
    def rows(self):
        """The labels of the y axis from the top down, each with its place."""
        ticks = [(tick.get_text(), tick.get_position()[1]) for tick in self.axes.get_yticklabels()]
        return dict(sorted(ticks, key=lambda tick: tick[1], reverse=not self.axes.yaxis_inverted()))

    @property
    def columns(self):
        return {tick.get_text(): tick.get_position()[0] for tick in self.axes.get_xticklabels()}

    def by_row(self, points):
        """The x of each (x, y), under the label of the row that it stands in."""
        rows = self.rows
        return {min(rows, key=lambda name: abs(rows[name] - y)): x for x, y in np.asarray(points)}

    def spans(self, bars):
        """The ends of horizontal bars, by row."""
        left, right = (self.by_row([bar[end] for bar in bars.get_segments()]) for end in (0, 1))
        return {name: (left[name], right[name]) for name in left}

    @property
    def legend(self):
        """Each entry's colour."""
        legends = filter(None, [*self.axes.figure.legends, self.axes.get_legend()])
        return {
            text.get_text(): self.colour(handle)
            for legend in legends
            for text, handle in zip(legend.get_texts(), legend.legend_handles, strict=True)
        }

    def every(self, label):
        """The artists that a legend's entry stands for."""
        assert label in self.legend
        artists = [*self.axes.lines, *self.axes.collections]
        artists = [each for each in artists if each.get_label() == label]
        assert {self.colour(each) for each in artists} == {self.legend[label]}
        return artists

    def series(self, label):
        (only,) = self.every(label)
        return only

    @staticmethod
    def colour(artist):
        if hasattr(artist, "get_color"):
            colour = artist.get_color()
        else:
            colour = artist.get_edgecolor()
            colour = colour if len(colour) else artist.get_facecolor()
        return to_hex(colour if isinstance(colour, str) else np.ravel(colour)[:3])

    @staticmethod
    def edges(band):
        """A band's x values, and its lower and upper edge at each."""
        corners = pd.DataFrame(np.vstack([path.vertices for path in band.get_paths()]))
        ends = corners.groupby(0)[1].agg(["min", "max"])
        return ends.reset_index().to_numpy().T


@pytest.fixture(scope="session")
def panels():
    """Draw a figure, and read each of its axes."""
    return lambda result, kind=None: [Drawn(axes) for axes in sf.plot(result, kind).axes]


@pytest.fixture(scope="session")
def noise():
    """k rows of n values with mean 0, SD 1 and no correlation, all exactly.

    What is built from them has its true coefficients in the sample, and not only on average.
    """

    def draw(k, n, seed=0):
        values = np.random.default_rng(seed).standard_normal((n, k))
        return np.sqrt(n) * np.linalg.qr(values - values.mean(axis=0))[0].T

    return draw


@pytest.fixture(scope="session")
def block():
    """The items stem1, stem2, … of a factor, with these loadings."""

    def measure(stem, factor, loadings, errors):
        return {
            f"{stem}{number}": loading * factor + np.sqrt(1 - loading**2) * next(errors)
            for number, loading in enumerate(loadings, 1)
        }

    return measure


@pytest.fixture(scope="session")
def shop(noise, block):
    """A model and its data. Price acts on loyalty only through trust, and luck not at all.

    Habit weakens the effect of trust. The item b3 is no part of brand.
    """
    draws = iter(noise(20, 300))
    price, habit, luck, b1, b2, b3 = (next(draws) for _ in range(6))
    brand = 0.8 * b1 + 0.6 * b2
    trust = -0.65 * price + 0.35 * brand + 0.675 * next(draws)
    loyalty = (0.5 - 0.25 * habit) * trust + 0.3 * habit + 0.15 * brand + 0.68 * next(draws)
    columns = {"habit": habit, "luck": luck, "b1": b1, "b2": b2, "b3": b3}
    columns |= block("p", price, (0.92, 0.85, 0.75), draws)
    columns |= block("t", trust, (0.8, 0.92, 0.88), draws)
    columns |= block("l", loyalty, (0.9, 0.85), draws)
    model = """
        price =~ p1 + p2 + p3
        brand <~ b1 + b2 + b3
        trust =~ t1 + t2 + t3
        loyalty =~ l1 + l2
        trust ~ brand + price
        loyalty ~ luck + brand + price + habit + trust + trust:habit
    """
    return model, pd.DataFrame(columns)


@pytest.fixture(scope="session")
def shop_fit(shop):
    return sf.path_model(*shop, bootstrap=300)


@pytest.fixture(scope="session")
def budget(noise, block):
    """A model and its data. The slope of income rises with τ; the others are the same at all."""
    n, draws = 400, iter(noise(8, 400, seed=10))
    income = np.random.default_rng(1).uniform(0.1, 3, n)
    mood, a1, a2 = (next(draws) for _ in range(3))
    spend = income * (1 + 0.6 * next(draws)) - 0.6 * mood + 0.4 * a1 + 0.2 * a2
    columns = {"income": income, "spend": spend, "a1": a1, "a2": a2}
    columns |= block("m", mood, (0.92, 0.85, 0.75), draws)
    model = "mood =~ m1 + m2 + m3; assets <~ a1 + a2; spend ~ mood + income + assets"
    return model, pd.DataFrame(columns)


@pytest.fixture(scope="session")
def budget_fit(budget):
    return sf.path_model(*budget, tau=[0.15, 0.6, 0.8], bootstrap=60, confidence=0.9)


@pytest.fixture(scope="session")
def towns(noise):
    """Rain raises the crop in the north and lowers it in the south, where there is more sun."""

    def town(name, n, slope, sunnier):
        rain, sun, error = noise(3, n, seed=n)
        crop = slope * rain + 0.4 * sun + 0.5 * error
        return pd.DataFrame({"town": name, "rain": rain, "sun": sun + sunnier, "crop": crop})

    return pd.concat([town("north", 90, 0.7, 0), town("south", 60, -0.3, 1)], ignore_index=True)


@pytest.fixture(scope="session")
def plants(noise):
    """X and y, with the standardised slopes 0, 0.3, −0.7 and 0.15, in very different units."""
    soil, water, shade, feed, error = noise(5, 80)
    X = pd.DataFrame({"soil": soil, "water": 0.1 * water + 2, "shade": 50 * shade, "feed": feed})
    growth = 0.3 * water - 0.7 * shade + 0.15 * feed + np.sqrt(0.3975) * error
    return X, pd.Series(10 + 4 * growth, name="growth")


@pytest.fixture(scope="session")
def clinic(noise):
    """a to d differ in level, `wide` in spread, and `hidden` matters only beside a."""
    ill = np.arange(200) < 110
    values = np.vstack([noise(12, 110).T, noise(12, 90, seed=1).T])
    X = pd.DataFrame(values, columns=[*"abcdefghij", "hidden", "wide"])
    X["a"] = X["hidden"] + 0.3 * X["a"] + 1.2 * ill
    X[["b", "c", "d"]] += 0.8 * ill[:, None]
    X["wide"] *= np.where(ill, 2.4, 1)
    return X, np.where(ill, "ill", "well")

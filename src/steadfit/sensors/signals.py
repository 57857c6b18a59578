"""The signals that steadfit knows: their usual spellings, units and plausible ranges."""

import re
import unicodedata
from dataclasses import dataclass

from steadfit.sensors.series import AS_IS, CELSIUS, FAHRENHEIT, PERCENT, SOME_DEGREES


@dataclass(frozen=True)
class KnownSignal:
    label: str
    unit: str
    low: float
    high: float
    spellings: str


KNOWN = {
    "heart_rate": KnownSignal(
        "Heart rate",
        "beats/min",
        20,
        250,
        "heart ?(?:rate|beats?)|hr|pulse(?: ?rate)?(?! ?ox)|pr|心率|脉搏|脉率",
    ),
    "spo2": KnownSignal(
        "Blood oxygen",
        "%",
        50,
        100,
        "s[pa] ?[o0]2|(?:o2|oxygen) ?sat(?:uration)?s?(?: pulse ?ox[iy]metry)?|pulse ?ox(?:imetry)?"
        "|(?:blood ?)?oxygen(?: ?level| ?saturation)?|血氧(?:饱和度)?",
    ),
    "skin_temperature": KnownSignal(
        "Skin temperature", "°C", 25, 45, "(?:skin|wrist) ?temp(?:erature)?|temp(?:erature)? skin"
    ),
    "temperature": KnownSignal(
        "Temperature", "°C", 25, 45, "(?:core ?)?(?:body ?)?temp(?:erature)?|体温|温度"
    ),
    "respiration": KnownSignal(
        "Respiration",
        "breaths/min",
        3,
        80,
        "(?:resp(?:iration|iratory)?|breath(?:ing|s)?)(?: ?rate)?|rr|br|呼吸(?:率|频率)?",
    ),
}
_FAHRENHEIT = "(?:deg(?:rees?)? ?)?(?:f|fahrenheit)"
_CELSIUS = "(?:deg(?:rees?)? ?)?(?:c|celsius|centigrade)"
_UNITS = (
    f"{_FAHRENHEIT}|{_CELSIUS}|k|kelvin|b?r?pm|pct|percent(?:age)?|fraction|value|次 分"
    "|(?:beats|breaths|insp|count|1)? ?(?:per )?min(?:ute)?"
)
_APPLE = "hk ?quantity ?type ?identifier ?"
# A file so named holds something derived from a signal, which has another range.
_DERIVED = "variability|variation|deviation|intervals?|zones?|ambient|room|air"


def words(name: object) -> str:
    """A name as lower-case words: 'HeartRate (bpm)' is 'heart rate bpm'."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", str(name)))
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def recognise(name: object) -> str | None:
    """The known signal that a column's name or a label stands for, with or without its unit."""
    text = words(name)
    for signal, known in KNOWN.items():
        if re.fullmatch(f"(?:{_APPLE})?(?:{known.spellings})(?: ?(?:{_UNITS}))?", text):
            return signal
    return None


def signal_name(name: object) -> str:
    """The name under which a signal's indicators appear, fit for a model file."""
    plain = recognise(name) or words(name).replace(" ", "_")
    return plain if plain[:1].isalpha() else f"signal_{plain}".rstrip("_")


def split_file_name(name: str) -> tuple[str | None, str]:
    """The one known signal that a file's name mentions, and the rest of the name."""
    if re.search(rf"\b(?:{_DERIVED})\b", words(name)):
        return None, name
    mentioned, rest = [], name
    for signal, known in KNOWN.items():
        spelt = known.spellings.replace(" ", "[ _.-]")
        word = f"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:{spelt})(?![a-z]|(?<=[A-Z])[A-Z])"
        rest, found = re.subn(f"[ _./-]*{word}", "", rest)
        if found:
            mentioned.append(signal)
    return (mentioned[0], rest.strip(" _./-")) if len(mentioned) == 1 else (None, name)


def unit_rule(signal: str, *hints: object) -> int:
    """How a signal's values reach its own unit, given a unit column's text or its label."""
    if signal == "spo2":
        return PERCENT
    if signal not in KNOWN or KNOWN[signal].unit != "°C":
        return AS_IS
    for hint in map(words, hints):
        for rule, spellings in ((FAHRENHEIT, _FAHRENHEIT), (CELSIUS, _CELSIUS)):
            if re.search(f"(?:^| |temp)(?:{spellings})$", hint):
                return rule
    return SOME_DEGREES


def label(signal: str) -> str:
    """A signal's name for a figure."""
    return f"{KNOWN[signal].label} ({KNOWN[signal].unit})" if signal in KNOWN else signal

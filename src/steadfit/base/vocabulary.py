"""The words that tables and their columns are named with, and what a name implies.

A name is snake_case. Its heading and its role follow from it, so a saved table needs neither.
"""

import re
from enum import Enum, auto

_CAPITALS = "aic aic3 aic4 auc ave bic caic cv gcv htmt htmt2 kmo loo mae nfi rmse rss sd srmr vif"
_PHRASES = {
    "std_error": "SE",
    "p_value": "p",
    "q_value": "q",
    "t_value": "t",
    "f_value": "F",
    "r_squared": "R²",
    "f_squared": "f²",
    "q_squared": "Q²",
    "cronbach_alpha": "Cronbach’s α",
    "rho_a": "ρA",
    "rho_c": "ρC",
    "fornell_larcker": "Fornell–Larcker",
    "chi_square": "χ²",
    "d_uls": "dULS",
    "d_g": "dG",
    "ipma": "IPMA",
    "nca": "NCA",
    "mdl5": "MDL5",
    "ce_fdh": "CE-FDH",
    "cr_fdh": "CR-FDH",
    "anderson_darling": "Anderson–Darling",
    "hedges_g": "Hedges’ g",
    "log2_fold_change": "log₂ fold change",
    "alpha": "α",
    "tau": "τ",
    "df": "df",
    "n": "n",
    "t": "t",
    **{short: short.upper() for short in _CAPITALS.split()},
}
_PHRASE = re.compile(f"(?<![^_])(?:{'|'.join(sorted(_PHRASES, key=len, reverse=True))})(?![^_])")
_OF_A_CLASS = re.compile(r"(mean|weight)( \(.*\))", re.DOTALL)


def heading(name: str) -> str:
    """'adjusted_r_squared' is 'Adjusted R²'. A name that is not snake_case is left as it is."""
    if name == "significant":
        return "Sig."
    if of_class := _OF_A_CLASS.fullmatch(name):
        return heading(of_class[1]) + of_class[2]
    if not re.fullmatch("[a-z][a-z0-9_]*", name):
        return name
    capitalised = name if _PHRASE.match(name) else name.capitalize()
    words = _PHRASE.sub(lambda found: _PHRASES[found[0]], capitalised).replace("_", " ")
    return re.sub(r"\b([Cc]ross|[Pp]seudo|[Ll]east(?= squares .)) ", r"\1-", words)


class Role(Enum):
    """What a column is, which sets how it is shown."""

    VALUE = auto()
    LEVEL = auto()  # τ, which is missing for least squares
    LOWER = auto()  # an interval's end; the next column is its other
    P_VALUE = auto()
    FLAG = auto()
    NAME = auto()  # headed by a user's name, which implies nothing


def role(name: str, following: str) -> Role:
    if _OF_A_CLASS.fullmatch(name):
        return Role.NAME
    if name.endswith(("p_value", "q_value")):
        return Role.P_VALUE
    if name.endswith("lower") and following == name.removesuffix("lower") + "upper":
        return Role.LOWER
    return {"tau": Role.LEVEL, "flag": Role.FLAG}.get(name, Role.VALUE)

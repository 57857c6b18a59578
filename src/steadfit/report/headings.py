"""The snake_case names of tables and columns, as a paper would head them."""

import re

_PHRASES = {
    "std_error": "SE",
    "p_value": "p",
    "q_value": "q",
    "t_value": "t",
    "z_value": "z",
    "r_squared": "R²",
    "f_squared": "f²",
    "q_squared": "Q²",
    "cronbach_alpha": "Cronbach’s α",
    "rho_a": "ρA",
    "rho_c": "ρC",
    "fornell_larcker": "Fornell–Larcker",
    "chi_square": "χ²",
    "hedges_g": "Hedges’ g",
    "alpha": "α",
    "tau": "τ",
    "bca": "BCa",
    "df": "df",
    "n": "n",
    "p": "p",
    "t": "t",
    "z": "z",
    **{
        short: short.upper()
        for short in (
            *("ad", "aic", "ave", "bic", "cv", "cvpat", "gcv", "htmt", "id", "ks", "lm", "loo"),
            *("mae", "micom", "mse", "mv", "ols", "pls", "rmse", "rss", "sd", "se", "srmr", "vif"),
        )
    },
}
_PHRASE = re.compile(f"(?<![^_])(?:{'|'.join(sorted(_PHRASES, key=len, reverse=True))})(?![^_])")


def heading(name: str) -> str:
    """'adjusted_r_squared' is 'Adjusted R²'. A name that is not snake_case is left as it is."""
    if name == "significant":
        return "Sig."
    if not re.fullmatch("[a-z][a-z0-9_]*", name):
        return name
    capitalised = name if _PHRASE.match(name) else name.capitalize()
    words = _PHRASE.sub(lambda found: _PHRASES[found[0]], capitalised).replace("_", " ")
    return re.sub(r"\b([Cc]ross|[Pp]seudo|[Ll]east(?= squares .)) ", r"\1-", words)

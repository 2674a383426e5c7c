"""How units are spelled, and what turns each into the catalogue's.

Molar units follow from molar masses: 1 mmol/L of a substance of M g/mol is M / 10 mg/dL.
"""

import re
import unicodedata

from vitalnotes.clinical.variables import VARIABLES

# Applied in order, to a unit in lower case with no spaces, points, brackets or degree signs.
_RESPELLINGS = {
    "\u03bc|micro|mc(?=[gl]|mol)": "u",
    r"milli(?=[geml])": "m",
    r"per(?!cent)": "/",
    r"lit(er|re)s?": "l",
    r"g(ram|m)s?\b": "g",
    r"moles?": "mol",
    r"^deg(rees?)?|^cells(?=/)": "",
    r"^[x\u00d7*]?10(\*\*|[e^*])?(?=[369]/)": "10^",
    r"/(mm\^?3|cumm|cmm)$": "/ul",
    r"^(k|th|thou|thous|thousand|1000)/": "10^3/",
    r"^(iu|units?|intunits?)/": "u/",
    r"minutes?$": "min",
    r"^mg%$|^mg/100ml$": "mg/dl",
    r"^g%$|^g/100ml$": "g/dl",
}


def _same(spellings: str, factor: float = 1) -> dict[str, float]:
    return dict.fromkeys(spellings.split(), factor)


def _substance(molar_mass: float, charge: int = 0) -> dict[str, float]:
    """The factors to mg/dL."""
    molar = {"mmol/l": molar_mass / 10, "umol/l": molar_mass / 10_000}
    charged = {"meq/l": molar_mass / 10 / charge} if charge else {}
    return {"mg/dl": 1, "mg/l": 0.1, "g/l": 100, **molar, **charged}


_PRESSURE = {**_same("mmhg torr"), "kpa": 7.50062}
_IONS = _same("meq/l mmol/l mval/l mm")
_ENZYME = {"u/l": 1.0, "ukat/l": 60.0}
_PROTEIN = {"g/dl": 1, "g/l": 0.1}
_CELLS = {**_same("10^3/ul 10^9/l /nl g/l giga/l gpt/l"), **_same("/ul 10^6/l", 0.001)}
_POINTS = _same("points point pts score 1")
_PERCENT = "% percent pct"

# variable -> spelling -> factor. Fahrenheit, and fractions of oxygen, have the factor 1: those
# labels are so often wrong that the size of a value decides (`OTHER_SCALES`).
_FACTORS: dict[str, dict[str, float]] = {
    "weight": {
        **_same("kg kgs kilog"),
        **_same("lb lbs pound pounds lb_av", 0.45359237),
        **_same("oz ounce ounces", 0.45359237 / 16),
        "g": 0.001,
    },
    "height": {
        **_same("cm centimeters centimetres"),
        **_same("in inch inches in_i", 2.54),
        **_same("m meter meters metre metres", 100),
        "mm": 0.1,
    },
    "heart_rate": _same("/min 1/min bpm b/min beats/min min-1"),
    "resp_rate": _same("/min 1/min bpm rpm br/min breaths/min insp/min resp/min min-1"),
    "temperature": _same("c cel celsius centigrade f fahrenheit k kelvin"),
    **dict.fromkeys(("spo2", "fio2"), _same(f"{_PERCENT} fraction ratio 1")),
    **dict.fromkeys(("sbp", "dbp", "map", "po2", "pco2"), _PRESSURE),
    **dict.fromkeys(("gcs_total", "gcs_eye", "gcs_motor", "gcs_verbal"), _POINTS),
    "capillary_refill": {},
    "ph": _same("ph units unit phunits 1"),
    **dict.fromkeys(("base_excess", "bicarbonate", "anion_gap"), _IONS),
    **dict.fromkeys(("sodium", "potassium", "chloride"), _IONS),
    "lactate": {**_IONS, "mg/dl": 1 / 9.008},
    "calcium": _substance(40.078, charge=2),
    "magnesium": _substance(24.305, charge=2),
    "phosphate": _substance(30.974),  # reported as phosphorus
    "glucose": _substance(180.16),
    # BUN weighs only the two nitrogen atoms of urea, whose whole molecule has 60.06 g/mol.
    "bun": {"mg/dl": 1, **_same("mmol/l mmol/lurea", 2.8014), "mg/dlurea": 28.014 / 60.06},
    "creatinine": _substance(113.12),
    "bilirubin_total": _substance(584.66),
    **dict.fromkeys(("ast", "alt", "alkaline_phosphatase"), _ENZYME),
    "albumin": _PROTEIN,
    "hemoglobin": {**_PROTEIN, "mmol/l": 1.6114},  # of one haem chain
    "hematocrit": {**_same(f"{_PERCENT} vol%"), **_same("l/l fraction ratio", 100)},
    **dict.fromkeys(("wbc", "platelets"), _CELLS),
    "ptt": _same("s sec secs second seconds"),
    "inr": _same("ratio inr 1"),
}


def plain_unit(unit: str) -> str:
    """One spelling for the many of a unit: `×10⁹/L` and `10E9/l` are both `10^9/l`."""  # noqa: RUF002
    plain = unicodedata.normalize("NFKC", unit.replace("\u00ba", "")).lower()
    plain = re.sub(r"[\s.°()\[\]{}]", "", plain)
    for pattern, replacement in _RESPELLINGS.items():
        plain = re.sub(pattern, replacement, plain)
    return plain


def known_units(variable: str) -> list[str]:
    return list(_FACTORS[variable])


def conversion(variable: str, unit: str) -> tuple[float, float] | None:
    """The factor and shift that turn a value into the catalogue's unit; None if it is unknown."""
    plain = plain_unit(unit)
    if plain in ("", plain_unit(VARIABLES[variable].unit)):
        return 1, 0
    if plain not in _FACTORS[variable]:
        return None
    return _FACTORS[variable][plain], -273.15 if plain in ("k", "kelvin") else 0

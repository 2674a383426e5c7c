"""The catalogue of variables: names, units and plausible ranges.

Ranges are those of Harutyunyan et al., Scientific Data 6:96 (2019). Base excess and calcium are
ricu's, and INR is eicu-code's. As in mimic-code, a zero is a failed reading unless the variable
can really be zero.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Variable:
    """A value outside the outlier limits is dropped; the rest are clipped to the valid ones."""

    unit: str
    outlier_low: float
    valid_low: float
    valid_high: float
    outlier_high: float
    can_be_zero: bool = False


VARIABLES = {
    "weight": Variable("kg", 0, 0, 250, 250),
    "height": Variable("cm", 0, 0, 240, 275),
    "heart_rate": Variable("/min", 0, 0, 350, 390),
    "sbp": Variable("mmHg", 0, 0, 375, 375),
    "dbp": Variable("mmHg", 0, 0, 375, 375),
    "map": Variable("mmHg", 0, 14, 330, 375),
    "resp_rate": Variable("/min", 0, 0, 300, 330),
    "temperature": Variable("degC", 14.2, 26, 45, 47),
    "spo2": Variable("%", 0, 0, 100, 150),
    "fio2": Variable("fraction", 0.2, 0.21, 1, 1.1),
    "gcs_total": Variable("points", 3, 3, 15, 15),
    "gcs_eye": Variable("points", 1, 1, 4, 4),
    "gcs_motor": Variable("points", 1, 1, 6, 6),
    "gcs_verbal": Variable("points", 1, 1, 5, 5),
    "capillary_refill": Variable("0 normal, 1 slow", 0, 0, 1, 1, can_be_zero=True),
    "ph": Variable("pH", 6.3, 6.3, 8.4, 10),
    "po2": Variable("mmHg", 0, 32, 700, 770),
    "pco2": Variable("mmHg", 0, 0, 200, 220),
    "base_excess": Variable("mEq/L", -25, -25, 25, 25, can_be_zero=True),
    "lactate": Variable("mmol/L", 0, 0.4, 30, 33),
    "bicarbonate": Variable("mEq/L", 0, 0, 60, 66),
    "anion_gap": Variable("mEq/L", 0, 5, 50, 55, can_be_zero=True),
    "sodium": Variable("mEq/L", 0, 50, 225, 250),
    "potassium": Variable("mEq/L", 0, 0, 12, 15),
    "chloride": Variable("mEq/L", 0, 50, 175, 200),
    "calcium": Variable("mg/dL", 4, 4, 20, 20),
    "magnesium": Variable("mg/dL", 0, 0, 20, 22),
    "phosphate": Variable("mg/dL", 0, 0.5, 20, 22),
    "glucose": Variable("mg/dL", 0, 33, 2000, 2200),
    "bun": Variable("mg/dL", 0, 0, 250, 275),
    "creatinine": Variable("mg/dL", 0, 0.1, 60, 66),
    "bilirubin_total": Variable("mg/dL", 0, 0.1, 60, 66),
    "ast": Variable("IU/L", 0, 6, 20000, 22000),
    "alt": Variable("IU/L", 0, 2, 10000, 11000),
    "alkaline_phosphatase": Variable("IU/L", 0, 20, 3625, 4000),
    "albumin": Variable("g/dL", 0, 0.6, 6, 60),
    "wbc": Variable("K/uL", 0, 0, 1000, 1100),
    "hemoglobin": Variable("g/dL", 0, 0, 25, 30),
    "hematocrit": Variable("%", 0, 0, 75, 100),
    "platelets": Variable("K/uL", 0, 0, 2000, 2200),
    "ptt": Variable("s", 0, 18.8, 150, 150),
    "inr": Variable("ratio", 0.5, 0.5, 15, 15),
}

# Units are often mislabelled, so where two scales cannot overlap the size of a value decides:
# variable -> (from, to, factor, offset), for `value * factor + offset`.
OTHER_SCALES = {
    "temperature": (70, 120, 5 / 9, -160 / 9),
    "fio2": (20, 100, 0.01, 0),
    "spo2": (0.5, 1, 100, 0),
}

# Where the median of an adult ICU lies, with room to spare, for variables whose other units give
# values that are still in range: kPa, mmol/L, metres, pounds, fractions. These bounds are ours.
USUAL_MEDIANS = {
    "weight": (0, 130),
    "height": (100, 200),
    "sbp": (60, 200),
    "dbp": (30, 120),
    "map": (45, 150),
    "pco2": (25, 70),
    "lactate": (0, 8),
    "magnesium": (1.3, 4),
    "phosphate": (1.8, 7),
    "bun": (9, 100),
    "creatinine": (0.3, 6),
    "bilirubin_total": (0, 6),
    "hemoglobin": (7.5, 18),
    "hematocrit": (18, 60),
}

# MIMIC and eICU hide ages over 89. The median of those in MIMIC-III stands in for them.
OLDEST_AGE = 91.4

GCS_PARTS = ("gcs_eye", "gcs_motor", "gcs_verbal")

# The sepsis paper does not list its 40 features; this choice is ours.
SEPSIS_VARIABLES = (
    "age",
    "sex",
    *(name for name in VARIABLES if name not in (*GCS_PARTS, "capillary_refill")),
)

# The benchmark's 17 variables in its order, each with the value it assumes before any is charted.
BENCHMARK_NORMALS = {
    "capillary_refill": 0,
    "dbp": 59,
    "fio2": 0.21,
    "gcs_eye": 4,
    "gcs_motor": 6,
    "gcs_total": 15,
    "gcs_verbal": 5,
    "glucose": 128,
    "heart_rate": 86,
    "height": 170,
    "map": 77,
    "spo2": 98,
    "resp_rate": 19,
    "sbp": 118,
    "temperature": 36.6,
    "weight": 81,
    "ph": 7.4,
}

# One column a level for these, and one for each of the other 12, makes the notes paper's 42.
BENCHMARK_SCORES = ("capillary_refill", "gcs_total", *GCS_PARTS)

VARIABLE_SETS: dict[str, tuple[str, ...] | None] = {
    "all": None,
    "sepsis": SEPSIS_VARIABLES,
    "benchmark": tuple(BENCHMARK_NORMALS),
}

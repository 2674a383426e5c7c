"""Variables as a clinician names them. One that the catalogue lacks keeps its own name."""

from vitalnotes.clinical.variables import VARIABLES

_TITLES = {
    "sbp": "Systolic pressure",
    "dbp": "Diastolic pressure",
    "map": "Mean arterial pressure",
    "resp_rate": "Respiratory rate",
    "spo2": "SpO\u2082",
    "fio2": "FiO\u2082",
    "po2": "PO\u2082",
    "pco2": "PCO\u2082",
    "ph": "pH",
    "gcs_total": "GCS total",
    "gcs_eye": "GCS eye",
    "gcs_motor": "GCS motor",
    "gcs_verbal": "GCS verbal",
    "bun": "Urea nitrogen",
    "bilirubin_total": "Total bilirubin",
    "wbc": "White cell count",
    **{name: name.upper() for name in ("ast", "alt", "ptt", "inr")},
    "age": "Age",
    "sex": "Sex",
}
_UNITS = {
    "temperature": "\u00b0C",
    "ph": "",
    "age": "years",
    "sex": "0 female, 1 male",
    "capillary_refill": "where 1 is slow",
}


def variable_title(name: str) -> str:
    return _TITLES.get(name, name.replace("_", " ").capitalize() if name in VARIABLES else name)


def variable_unit(name: str) -> str:
    return _UNITS.get(name, VARIABLES[name].unit if name in VARIABLES else "")

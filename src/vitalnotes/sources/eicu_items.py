"""eICU's names for the catalogue's variables, from MIT-LCP/eicu-code's pivoted concepts."""

MONITORS = {
    "vitalPeriodic": {
        "temperature": "temperature",
        "sao2": "spo2",
        "heartrate": "heart_rate",
        "respiration": "resp_rate",
        "systemicsystolic": "sbp",
        "systemicdiastolic": "dbp",
        "systemicmean": "map",
    },
    "vitalAperiodic": {
        "noninvasivesystolic": "sbp",
        "noninvasivediastolic": "dbp",
        "noninvasivemean": "map",
    },
}

# (label, name, variable)
NURSE_CHART = (
    ("Heart Rate", "Heart Rate", "heart_rate"),
    ("Invasive BP", "Invasive BP Systolic", "sbp"),
    ("Invasive BP", "Invasive BP Diastolic", "dbp"),
    ("Invasive BP", "Invasive BP Mean", "map"),
    ("Non-Invasive BP", "Non-Invasive BP Systolic", "sbp"),
    ("Non-Invasive BP", "Non-Invasive BP Diastolic", "dbp"),
    ("Non-Invasive BP", "Non-Invasive BP Mean", "map"),
    ("Respiratory Rate", "Respiratory Rate", "resp_rate"),
    ("Temperature", "Temperature (C)", "temperature"),
    ("O2 Saturation", "O2 Saturation", "spo2"),
    ("Glasgow coma score", "GCS Total", "gcs_total"),
    ("Score (Glasgow Coma Scale)", "Value", "gcs_total"),
)

LABS = {
    "FiO2": "fio2",
    "pH": "ph",
    "paO2": "po2",
    "paCO2": "pco2",
    "Base Excess": "base_excess",
    "lactate": "lactate",
    "bicarbonate": "bicarbonate",
    "anion gap": "anion_gap",
    "sodium": "sodium",
    "potassium": "potassium",
    "chloride": "chloride",
    "calcium": "calcium",
    "magnesium": "magnesium",
    "phosphate": "phosphate",
    "glucose": "glucose",
    "bedside glucose": "glucose",
    "BUN": "bun",
    "creatinine": "creatinine",
    "total bilirubin": "bilirubin_total",
    "AST (SGOT)": "ast",
    "ALT (SGPT)": "alt",
    "alkaline phos.": "alkaline_phosphatase",
    "albumin": "albumin",
    "WBC x 1000": "wbc",
    "Hgb": "hemoglobin",
    "Hct": "hematocrit",
    "platelets x 1000": "platelets",
    "PTT": "ptt",
    "PT - INR": "inr",
}

# (variable, the row's unit, factor), for the labs that some hospitals report in another unit
LAB_UNITS = (("calcium", "mmol/l", 4.0), ("magnesium", "meq/l", 1.215))

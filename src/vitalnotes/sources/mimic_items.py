"""MIMIC's item ids. MIMIC-IV keeps those of MIMIC-III's MetaVision system and laboratory.

From MIT-LCP/mimic-code's concepts, and the item map of Harutyunyan et al. (2019), whose urine
and other-fluid items are left out: they are not blood.
"""

_ITEMS = {
    "weight": (762, 763, 226512, 224639),
    "height": (920, 1394, 226707, 226730),
    "heart_rate": (211, 220045),
    "sbp": (51, 442, 455, 6701, 220050, 220179, 225309),
    "dbp": (8368, 8440, 8441, 8555, 220051, 220180, 225310),
    "map": (52, 443, 456, 6702, 220052, 220181, 225312),
    "resp_rate": (615, 618, 220210, 224690),
    "temperature": (676, 678, 223761, 223762),
    "spo2": (646, 220277),
    "fio2": (190, 3420, 3422, 223835, 50816),
    "gcs_eye": (184, 220739),
    "gcs_motor": (454, 223901),
    "gcs_verbal": (723, 223900),
    "capillary_refill": (115, 3348, 8377, 223951, 224308),
    "ph": (50820,),
    "po2": (50821,),
    "pco2": (50818,),
    "base_excess": (50802,),
    "lactate": (50813,),
    "bicarbonate": (50882,),
    "anion_gap": (50868,),
    "sodium": (50983,),
    "potassium": (50971,),
    "chloride": (50902,),
    "calcium": (50893,),
    "magnesium": (50960,),
    "phosphate": (50970,),
    "glucose": (807, 225664, 50809, 50931),
    "bun": (51006,),
    "creatinine": (50912,),
    "bilirubin_total": (50885,),
    "ast": (50878,),
    "alt": (50861,),
    "alkaline_phosphatase": (50863,),
    "albumin": (50862,),
    "wbc": (51300, 51301),
    "hemoglobin": (51222,),
    "hematocrit": (51221,),
    "platelets": (51265,),
    "ptt": (51275,),
    "inr": (51237,),
}

# Calculated copies, labs repeated in the chart, neonatal items, and near relatives such as the
# spontaneous share of the breathing rate.
_BENCHMARK_ITEMS = {
    "weight": (3580, 3581, 3582, 3693, 226531),
    "sbp": (3313, 3315, 3317, 3321, 3323, 224167, 227243),
    "dbp": (8502, 8503, 8504, 8506, 8507, 224643),
    "map": (224, 3312, 3314, 3316, 3320, 3322, 224322),
    "resp_rate": (614, 651, 3603, 224422, 224689),
    "temperature": (677, 679, 3654, 3655),
    "spo2": (834, 8498, 220227, 50817),
    "fio2": (189, 727),
    "gcs_total": (198,),
    "ph": (780, 860, 1126, 1673, 3839, 4202, 4753, 220274, 223830),
    "glucose": (811, 1529, 3745, 220621, 226537),
}

_INCH, _POUND = 2.54, 0.453592
_FACTORS = {920: _INCH, 1394: _INCH, 226707: _INCH, 3581: _POUND, 226531: _POUND, 3582: _POUND / 16}

# (item id, variable, factor to the catalogue's unit, whether only the benchmark reads it)
ITEMS = tuple(
    (str(item), variable, _FACTORS.get(item, 1.0), table is _BENCHMARK_ITEMS)
    for table in (_ITEMS, _BENCHMARK_ITEMS)
    for variable, items in table.items()
    for item in items
)

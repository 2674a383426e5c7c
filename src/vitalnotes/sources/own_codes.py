"""A hospital's billing codes and labels."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vitalnotes.clinical.code_shapes import RESTORE_ZEROS, WITHOUT_THEIR_ZEROS
from vitalnotes.records.intake import LONGEST_STAY, Intake, fits_system
from vitalnotes.records.schema import HOUR
from vitalnotes.sources.saved_tables import CellError, Rows
from vitalnotes.sources.typed_values import ids, yes_or_no

_SYSTEMS = {
    "icd9": r"icd9(cm)?(diagnosis)?",
    "icd9-procedure": r"icd9(cm)?(proc|procedures?|pcs)",
    "icd10": r"icd10(cm)?(diagnosis)?",
    "icd10-procedure": r"icd10(proc|procedures?|pcs)",
}
_UNKNOWN_SYSTEM = "the system is missing or unknown", f"Write one of: {', '.join(_SYSTEMS)}"

# One code holds no separator. A spreadsheet may have turned its dot into a decimal comma.
_ONE_CODE = r"^([^\s,;|]+|\d{2,3},\d{1,2})$"


def read_codes(rows: Rows, intake: Intake) -> None:
    code, system = rows.values("code"), rows.parsed("system", _system, pa.string())
    rows.refuse(pc.and_(code.is_valid(), system.is_null()), "system", *_UNKNOWN_SYSTEM)
    is_list = pc.invert(pc.match_substring_regex(code, _ONE_CODE))
    rows.refuse(is_list, "code", "this is not one code", "Give each code its own row")
    code = pc.utf8_upper(pc.replace_substring(code, ",", "."))
    _refuse_lost_zeros(rows, pc.if_else(pc.equal(system, "icd9"), code, None))
    misfits = pc.invert(fits_system(code, system))
    if misfits.true_count:
        cause = f"this is no {system.filter(misfits)[0]} code"
        rows.refuse(misfits, "code", cause, "Correct the code or its system")
    codes = pa.table({"stay_id": ids(rows, "stay_id"), "system": system, "code": code})
    intake.add_codes(rows.table.path.name, codes)


def _refuse_lost_zeros(rows: Rows, diagnoses: pa.Array) -> None:
    """Without its zero, septicaemia (038.9) would be read as hearing loss (389)."""
    is_cut = pc.match_substring_regex(diagnoses, r"^\d\d?(\.|$)")
    cause = "an ICD-9 diagnosis has three digits before its dot, and this has fewer"
    rows.refuse(is_cut, "code", cause, f"{RESTORE_ZEROS}, or use icd9-procedure")
    if not pc.starts_with(diagnoses, "0").true_count:
        is_cut = pc.is_in(diagnoses, pa.array(WITHOUT_THEIR_ZEROS))
        cause = "no code starts with a zero, and this looks like an infection's without it"
        rows.refuse(is_cut, "code", cause, f"{RESTORE_ZEROS}, or write it with its dot")


def read_labels(rows: Rows, intake: Intake) -> None:
    label, hour = (
        rows.parsed("label", yes_or_no, pa.bool_()),
        rows.parsed("hour", _hour, pa.int32()),
    )
    if hour.null_count < len(hour):
        cause, mend = "other labels have an hour and this has none", "Give all an hour, or none"
        rows.refuse(pc.and_(label.is_valid(), hour.is_null()), "hour", cause, mend)
    stay_id = ids(rows, "stay_id")
    whose = pc.binary_join_element_wise(stay_id, hour.fill_null(0).cast(pa.string()), " ")
    whose = pc.if_else(label.is_valid(), whose, None)
    first = pc.index_in(whose, whose, skip_nulls=True)
    cause = "an earlier row gives this stay and hour the other label"
    rows.refuse(pc.not_equal(label, label.take(first)), "label", cause, "Keep the right one")
    dropped = pc.if_else(pc.not_equal(first, np.arange(len(rows))), "listed twice", None)
    labels = {
        "stay_id": stay_id,
        "hour": hour,
        "system": pa.repeat("label", len(rows)),
        "code": label.cast(pa.int8()),
        "dropped": pc.if_else(label.is_null(), "no label", dropped),
    }
    intake.add_codes(rows.table.path.name, pa.table(labels))


def _system(typed: str) -> str:
    for system, spellings in _SYSTEMS.items():
        if re.fullmatch(spellings, re.sub(r"[\W_]", "", typed.lower())):
            return system
    raise CellError(*_UNKNOWN_SYSTEM)


def _hour(typed: str) -> int:
    found = re.fullmatch(r"([0-9]+)([.,]00?)?", typed)
    if not found or not 1 <= int(found[1]) <= LONGEST_STAY // HOUR:
        raise CellError("this is no hour of a stay", "Write whole hours from admission, from 1")
    return int(found[1])

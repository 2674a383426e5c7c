"""What a code of each system looks like, in upper case and with or without its dot."""

_PCS = r"[0-9BCDFGHX][0-9A-HJ-NP-Z]{6}"

CODE_SHAPES = {
    # External causes run from E000 to E030 and from E800 to E999. The rest of E is ICD-10's.
    "icd9": r"(\d{3}|V\d\d)\.?\d{0,2}|E(0[0-3]|[89]\d)\d\.?\d?",
    "icd9-procedure": r"\d\d\.?\d{0,2}",
    # National editions add marks such as the dagger. Procedures are often listed under this name.
    "icd10": rf"([A-Z]\d[0-9A-Z]|QA\d)\.?[0-9A-Z]{{0,4}}[-+*!†]?|{_PCS}",
    "icd10-procedure": _PCS,
}

# What common infections, such as septicaemia (038.9) and C. difficile (008.45), become when they
# are saved as numbers. None of these is a billable ICD-9 diagnosis.
WITHOUT_THEIR_ZEROS = ("389", "380", "382", "3811", "3812", "3842", "3843", "3849", "845", "7054")

RESTORE_ZEROS = "Restore the leading zeros by exporting the codes as text"

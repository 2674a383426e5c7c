"""eICU's pick-list entries as notes: one for each stay, table and time, with a line an entry.

Only these four tables are read. The others repeat the diagnoses that make the labels.
"""

from dataclasses import dataclass

from vitalnotes.records.schema import SHARD_STAYS
from vitalnotes.sources.published import PublishedTables


@dataclass(frozen=True)
class _Fragments:
    """`line` is SQL over the text `columns`."""

    category: str
    observed: str
    entered: str
    columns: tuple[str, ...]
    line: str


FRAGMENTS = {
    "pastHistory": _Fragments(
        "Past history",
        "pasthistoryoffset",
        "pasthistoryenteredoffset",
        ("pasthistoryvalue",),
        "'History: ' || pasthistoryvalue",
    ),
    # The path ends in the entry's heading and its value; a reading has its number in the text.
    "physicalExam": _Fragments(
        "Physical exam",
        "physicalexamoffset",
        "physicalexamoffset",
        ("physicalexampath", "physicalexamvalue", "physicalexamtext"),
        """concat_ws(': ',
            string_split(physicalexampath, '/')[-1 - len(string_split(physicalexamvalue, '/'))],
            concat_ws(' ', physicalexamvalue, nullif(physicalexamtext, physicalexamvalue)))""",
    ),
    "nurseAssessment": _Fragments(
        "Nurse assessment",
        "nurseassessoffset",
        "nurseassessentryoffset",
        ("celllabel", "cellattribute", "cellattributevalue"),
        "concat_ws(' ', celllabel, nullif(cellattribute, celllabel)) || ': ' || cellattributevalue",
    ),
    "carePlanGeneral": _Fragments(
        "Care plan",
        "cplitemoffset",
        "cplitemoffset",
        ("cplgroup", "cplitemvalue"),
        "cplgroup || ': ' || cplitemvalue",
    ),
}

_NOTES = """
SELECT stay_id, 60 * observed AS observed, 60 * entered AS entered, '{category}' AS category,
    string_agg(line || '.', e'\\n' ORDER BY line) AS text, count(*) AS raw_rows
FROM fragments LEFT JOIN stays USING (stay_id)
WHERE coalesce(stay, 0) // {shard_stays} = {shard}
GROUP BY stay_id, observed, entered
"""


def read_notes(tables: PublishedTables) -> None:
    intake = tables.intake
    intake.db.register("stays", intake.stays)
    for name, fragments in FRAGMENTS.items():
        if name not in tables.paths:
            continue
        intake.db.execute(
            """CREATE OR REPLACE TABLE fragments (
            stay_id TEXT, observed BIGINT, entered BIGINT, line TEXT)"""
        )
        times = dict.fromkeys((fragments.observed, fragments.entered), "BIGINT")
        words = dict.fromkeys(("patientunitstayid", *fragments.columns), "TEXT")
        for _ in tables.batches(name, times | words):
            intake.db.execute(
                f"""INSERT INTO fragments SELECT patientunitstayid, {fragments.observed},
                {fragments.entered}, {fragments.line} FROM raw"""
            )
        [(empty,)] = intake.db.execute("DELETE FROM fragments WHERE line IS NULL").fetchall()
        intake.tally.settle(name, {"no text": empty})
        for shard in range(len(intake.stays) // SHARD_STAYS + 1):
            query = _NOTES.format(category=fragments.category, shard_stays=SHARD_STAYS, shard=shard)
            intake.add_notes(name, query)

"""The sepsis paper's task: adults from the ED, labelled by the Angus criteria."""

from vitalnotes.clinical.angus import ANGUS_CODES
from vitalnotes.records.database import create_lookup
from vitalnotes.tasks.cohort import Cohort, Task

SEPSIS_WORDS = ("sepsis", "septic")

_SHORTEST_STAY = 12

# An explicit code of severe sepsis stands for both conditions.
_CONDITIONS = """
CREATE OR REPLACE TABLE kept AS
WITH found AS (
    SELECT stay, bool_or(component IN ('explicit', 'infection')) AS infection,
        bool_or(component IN ('explicit', 'organ', 'ventilation')) AS dysfunction
    FROM codes JOIN angus ON angus.system = codes.system::TEXT
        AND left(code::TEXT, 3) = left(prefix, 3) AND starts_with(code::TEXT, prefix)
    GROUP BY stay
)
FROM kept LEFT JOIN found USING (stay)
"""


def _hours(cohort: Cohort) -> None:
    hours = cohort.settings.hours
    assert hours is not None
    cohort.keep("Admitted through the ED", "from_ed", needs="from_ed")
    cohort.keep_adults()
    # Before hour 12, whether a stay will last 12 hours is a fact of the future.
    shortest = _SHORTEST_STAY if cohort.is_paper else min(_SHORTEST_STAY, hours)
    cohort.keep(f"In the ICU for at least {shortest} hours", f"reached >= {shortest}")
    cohort.score_at(f"[{hours}]")
    cohort.keep_alive()


def keep_coded(cohort: Cohort, *, icd10: bool, advice: str = "") -> None:
    """A stay with no codes, or with codes that the lists cannot read, is no negative."""
    cohort.require("codes", "diagnosis codes")
    coded = "stay IN (SELECT stay FROM codes WHERE system::TEXT {})"
    cohort.keep("With a diagnosis code", coded.format("IN ('icd9', 'icd10')"))
    if not icd10:
        in_icd10 = coded.format("LIKE 'icd10%'")
        cohort.keep(f"Coded in ICD-9, not ICD-10{advice}", f"NOT {in_icd10}", quiet=True)


def _labels(cohort: Cohort) -> str:
    advice = " (see --approximate-icd10)"
    keep_coded(cohort, icd10=cohort.settings.approximate_icd10, advice=advice)
    create_lookup(cohort.db, "angus", ("system", "component", "prefix"), ANGUS_CODES)
    cohort.db.execute(_CONDITIONS)
    return "[(infection AND dysfunction) IS true, infection IS true, dysfunction IS true]"


SEPSIS = Task(
    name="sepsis",
    question="At hour {hours}: will this admission be coded with severe sepsis (Angus criteria)?",
    hours=_hours,
    labels=_labels,
    default_hours=lambda _: 24,
    conditions=("infection", "organ dysfunction"),
    averages=True,
    withheld=SEPSIS_WORDS,
    caution="The Angus label is a discharge code with no onset time. Sepsis may have been present "
    "on arrival, so no lead time is claimed.",
)

"""The notes paper's three tasks, as Harutyunyan et al., Scientific Data 6:96 (2019) define them."""

from vitalnotes.clinical.phenotypes import PHENOTYPE_CODES, PHENOTYPES
from vitalnotes.clinical.variables import BENCHMARK_NORMALS
from vitalnotes.records.database import create_lookup
from vitalnotes.records.schema import HOUR
from vitalnotes.tasks.cohort import Cohort, Task
from vitalnotes.tasks.sepsis import keep_coded

_FIRST_HOUR = 5
_HORIZON = 24

_FIRST_EVENTS = f"""
CREATE TABLE first_events AS
SELECT stay, min(observed) / {HOUR} AS hour FROM measurements
WHERE observed >= 0 AND variable::TEXT IN (SELECT unnest($variables)) GROUP BY stay
"""
_FIRST_EVENT = "(SELECT hour FROM first_events WHERE first_events.stay = kept.stay)"


def _keep_stays(cohort: Cohort) -> None:
    """Under `paper`, the benchmark's exclusions, most of which are known only afterwards."""
    if cohort.is_paper:
        cohort.keep("Ended", "ended", quiet=True)
        cohort.keep("No transfer", "transferred IS NOT true", needs="transferred")
        cohort.keep(
            "The admission's only stay",
            "admission_id IN (SELECT admission_id FROM kept GROUP BY ALL HAVING count(*) = 1)",
        )
    cohort.keep_adults()
    if cohort.is_paper:
        cohort.db.execute(_FIRST_EVENTS, {"variables": list(BENCHMARK_NORMALS)})
        if "notes" in cohort.records.holds:
            cohort.keep("With a note", "stay IN (SELECT stay FROM notes)")


def _keep_charted(cohort: Cohort, when: str) -> None:
    if cohort.is_paper:
        cohort.keep("With one of the 17 variables by then", f"{_FIRST_EVENT} {when}")


def _keep_diagnosed(cohort: Cohort) -> None:
    if cohort.is_paper and "codes" in cohort.records.holds:
        diagnosed = "system::TEXT IN ('icd9', 'icd10') AND obsolete IS NOT true"
        cohort.keep(
            "With a listed diagnosis", f"stay IN (SELECT stay FROM codes WHERE {diagnosed})"
        )


def _keep_known_outcomes(cohort: Cohort) -> None:
    cohort.keep_ended()
    _keep_diagnosed(cohort)
    if not cohort.is_paper:  # the benchmark calls a death outside the admission survival
        cohort.keep("With records of death that agree", "died OR death IS NULL", quiet=True)
    cohort.keep("With a known outcome", "died IS NOT NULL")


def _mortality_hours(cohort: Cohort) -> None:
    hours = cohort.settings.hours
    _keep_stays(cohort)
    cohort.keep(f"In the ICU for at least {hours} hours", f"reached >= {hours}")
    cohort.score_at(f"[{hours}]")
    _keep_charted(cohort, "<= hour")
    cohort.keep_alive()


def _mortality_labels(cohort: Cohort) -> str:
    cohort.require("died", "each stay's outcome (death_time)")
    _keep_known_outcomes(cohort)
    return "[died]"


def _decompensation_hours(cohort: Cohort) -> None:
    _keep_stays(cohort)
    last = "floor(least(reached, death))::INT"
    cohort.keep(f"Alive in the ICU at hour {_FIRST_HOUR}", f"{last} >= {_FIRST_HOUR}")
    cohort.score_hourly(f"greatest({_FIRST_HOUR}, first_hour)", last)
    _keep_charted(cohort, "< hour")


def _decompensation_labels(cohort: Cohort) -> str:
    cohort.require("death", "times of death")
    _keep_known_outcomes(cohort)
    if not cohort.is_paper:  # the benchmark calls every hour of such a stay negative
        cohort.keep("With a time for any death", "NOT died OR death IS NOT NULL", quiet=True)
    cohort.keep_timed("With more than a date for a death near the stay", "death", _HORIZON)
    return f"[coalesce(died AND death - hour < {_HORIZON}, false)]"


def _phenotyping_hours(cohort: Cohort) -> None:
    _keep_stays(cohort)
    cohort.keep("Ended", "ended", quiet=True)
    cohort.score_at("[greatest(1, ceil(reached))]")
    _keep_charted(cohort, "<= hour")


def _phenotyping_labels(cohort: Cohort) -> str:
    keep_coded(cohort, icd10=False)
    _keep_diagnosed(cohort)
    create_lookup(cohort.db, "phenotypes", ("target", "code"), PHENOTYPE_CODES)
    cohort.db.execute(
        f"""CREATE TABLE found AS SELECT stay, list(DISTINCT target) AS targets
        FROM codes JOIN phenotypes ON phenotypes.code = codes.code::TEXT
        WHERE system::TEXT = 'icd9' {"AND obsolete IS NOT true" if cohort.is_paper else ""}
        GROUP BY stay"""
    )
    cohort.db.execute("CREATE OR REPLACE TABLE kept AS FROM kept LEFT JOIN found USING (stay)")
    return f"[coalesce(target IN targets, false) FOR target IN {list(PHENOTYPES)}]"


MORTALITY = Task(
    name="mortality",
    question="At hour {hours}: will the patient die in hospital?",
    hours=_mortality_hours,
    labels=_mortality_labels,
    default_hours=lambda _: 48,
    from_benchmark=True,
)

DECOMPENSATION = Task(
    name="decompensation",
    question=f"Every hour from hour {_FIRST_HOUR}: will the patient die within {_HORIZON} hours?",
    hours=_decompensation_hours,
    labels=_decompensation_labels,
    warns_of=("death", _HORIZON),
    from_benchmark=True,
)

PHENOTYPING = Task(
    name="phenotyping",
    question="At the stay's end: which of 25 conditions will the admission be coded with?",
    hours=_phenotyping_hours,
    labels=_phenotyping_labels,
    targets=PHENOTYPES,
    from_benchmark=True,
    caution="Phenotyping looks back over a whole stay, including stays that ended in death. It is "
    "not an early warning.",
)

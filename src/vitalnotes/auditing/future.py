"""Does a prediction, or whether it is made, depend on what came after its hour?"""

import numpy as np
import pyarrow as pa

from vitalnotes.auditing.rewriting import future_deleted, future_scrambled, of_stays
from vitalnotes.auditing.verdicts import Verdict, judged, not_applicable
from vitalnotes.charting.reading import read_charts
from vitalnotes.evaluation.sampling import at_most, one_of_each
from vitalnotes.records.intake import LONGEST_STAY
from vitalnotes.records.schema import HOUR, SHARD_STAYS, Records
from vitalnotes.scoring.saved_model import SavedModel
from vitalnotes.tasks import find_task
from vitalnotes.tasks.cohort import draw_samples
from vitalnotes.tasks.samples import Samples

CHECK = "future"

_ROUNDING = 1e-6  # a GPU sums in no fixed order
_USUAL_HOURS = 48

_Predictions = dict[tuple[int, int], np.ndarray]  # by stay and hour


def check_future(
    saved: SavedModel,
    records: Records,
    samples: Samples,
    *,
    most_stays: int,
    one_shard: bool = False,
) -> Verdict:
    """Cut some stays, each at one hour, and run the whole pipeline on three versions of them."""
    if not len(samples.stays):
        return not_applicable(CHECK, "The task scores no stay of this data.")
    settings, random = saved.settings, np.random.default_rng(saved.settings.seed)
    whole, audited = _some_admissions(records, samples, most_stays, one_shard, random)
    before = _predict(saved, whole)
    hours = _cut_hours(before, len(whole.stays), settings.hours, random)
    cut = _present(whole.stays, audited, hours)
    last_hours = dict(zip(audited.tolist(), hours[audited].tolist(), strict=True))

    def up_to_cut(predictions: _Predictions) -> set[tuple[int, int]]:
        return {(stay, hour) for stay, hour in predictions if hour <= last_hours.get(stay, 0)}

    made, found = up_to_cut(before), False
    evidence = [f"{len(audited):,} stays were cut, with {len(made):,} predictions up to the cut."]
    for name, rewrite in (("deleted", future_deleted), ("scrambled", future_scrambled)):
        after = _predict(saved, rewrite(whole, cut, settings))
        remade = up_to_cut(after)
        changes = np.array([np.abs(before[row] - after[row]).max() for row in made & remade])
        changed = np.sum(changes > _ROUNDING)
        found |= bool(changed or made != remade)
        evidence.append(
            f"With the future {name}, {changed:,} changed (largest change "
            f"{changes.max(initial=0):.2g}), {len(made - remade):,} were no longer made and "
            f"{len(remade - made):,} were newly made."
        )
    if found and settings.protocol == "paper":
        evidence.append("The paper protocol reads the future: train with --protocol safe.")
    return judged(CHECK, *evidence, found=found)


def _some_admissions(
    records: Records, samples: Samples, most: int, one_shard: bool, random: np.random.Generator
) -> tuple[Records, np.ndarray]:
    """The records of some admissions, and one stay of each.

    A quarter come from outside the cohort, since the future may be what kept them out.
    """
    pool, cohort = np.arange(len(records.stays)), samples.stays["stay"].to_numpy()
    if one_shard:
        pool = pool[pool // SHARD_STAYS == random.choice(cohort) // SHARD_STAYS]
    outside = at_most(np.setdiff1d(pool, cohort), most // 4, random)
    chosen = np.union1d(outside, at_most(np.intersect1d(pool, cohort), most - len(outside), random))
    admission = _admissions(records.stays)
    chosen = chosen[one_of_each(admission[chosen], random)]
    numbers = pool[np.isin(admission[pool], admission[chosen])]
    return of_stays(records, numbers), np.searchsorted(numbers, chosen)


def _admissions(stays: pa.Table) -> np.ndarray:
    return stays["admission_id"].combine_chunks().dictionary_encode().indices.to_numpy()


def _cut_hours(
    made: _Predictions, stays: int, fixed: int | None, random: np.random.Generator
) -> np.ndarray:
    """The run's hour, or else a random one of those at which the stay is scored."""
    if fixed:
        return np.full(stays, fixed)
    hours = random.integers(1, _USUAL_HOURS, stays, endpoint=True)
    rows = np.array(list(made), int).reshape(-1, 2)
    stay, hour = rows[one_of_each(rows[:, 0], random)].T
    hours[stay] = hour
    return hours


def _present(stays: pa.Table, audited: np.ndarray, hours: np.ndarray) -> np.ndarray:
    """An admission's other stays are cut at the same moment. Without dates they are left whole."""
    admission, admitted = _admissions(stays), stays["admit_time"].to_numpy()
    lead = audited[np.argsort(admission[audited])][admission]
    cut = hours[lead] * HOUR + (admitted[lead] - admitted) / np.timedelta64(1, "s")
    cut[audited] = hours[audited] * HOUR
    return np.nan_to_num(cut, nan=LONGEST_STAY).astype(np.int64)


def _predict(saved: SavedModel, records: Records) -> _Predictions:
    settings = saved.settings
    samples = draw_samples(find_task(settings.task), records, settings, labelled=False)
    if not len(samples.stays):
        return {}
    risks = saved.probabilities(read_charts(records, samples, settings), samples.rows)
    stays = samples.stays["stay"].to_numpy()[samples.rows.stay]
    rows = zip(stays.tolist(), samples.rows.hour.tolist(), strict=True)
    return dict(zip(rows, risks, strict=True))

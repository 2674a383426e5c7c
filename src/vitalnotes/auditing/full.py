"""All five checks, of a saved run on its own data or on any other."""

from pathlib import Path

from vitalnotes.auditing import splits
from vitalnotes.auditing.future import check_future
from vitalnotes.auditing.one_variable import check_one_variable
from vitalnotes.auditing.outcome_sentences import check_outcome_sentences
from vitalnotes.auditing.provenance import rebuild_split
from vitalnotes.auditing.shuffled_labels import Refit, check_shuffled_labels
from vitalnotes.auditing.verdicts import QUESTIONS, Verdict, not_applicable
from vitalnotes.charting.reading import read_charts
from vitalnotes.errors import InputError
from vitalnotes.progress import say
from vitalnotes.records.schema import Records
from vitalnotes.scoring.roster import familiar_stays
from vitalnotes.scoring.saved_model import SavedModel
from vitalnotes.tasks import find_task
from vitalnotes.tasks.cohort import UnsupportedError, draw_samples
from vitalnotes.tasks.splits import UNLISTED


def all_checks(run: Path, saved: SavedModel, records: Records, refit: Refit) -> tuple[Verdict, ...]:
    settings, task = saved.settings, find_task(saved.settings.task)
    samples = draw_samples(task, records, settings, labelled=False)
    if not len(samples.stays):
        cause = f"the {task.name} task scores none of its stays, so nothing can be checked"
        raise InputError(records.origin, cause, "Name the run's data, or other data for its task")
    say("Deleting and scrambling the future.")
    future = check_future(saved, records, samples, most_stays=1000)
    try:
        samples = draw_samples(task, records, settings, labelled=True)
        has_labels = len(samples.stays) > 0
    except UnsupportedError:
        has_labels = False
    if not has_labels:
        reason = f"The data has no labels for the {task.name} task."
        return future, *(not_applicable(name, reason) for name in QUESTIONS if name != future.check)

    trained_on = familiar_stays(saved.roster, samples.stays).trained_on
    rebuilt = rebuild_split(run, saved, records, samples, trained_on)
    if isinstance(rebuilt, str):
        charts, tested = read_charts(records, samples, settings), ~trained_on
        in_two = not_applicable(splits.CHECK, rebuilt)
        settings = settings.model_copy(update={"split": None})
    else:
        listed = rebuilt.split != UNLISTED
        samples, split = samples.of_stays(listed, "Listed in the split"), rebuilt.split[listed]
        charts, tested = read_charts(records, samples, settings), split == "test"
        in_two = splits.check_splits(
            samples, split, charts, most_words=10_000_000, tested=rebuilt.tested
        )
    sentences = check_outcome_sentences(saved, samples, charts, tested, most_stays=5000)
    variable = check_one_variable(samples, charts, settings, most_stays=5000)
    say("Refitting with shuffled labels.")
    shuffled = check_shuffled_labels(samples, charts, settings, refit)
    return future, in_two, sentences, variable, shuffled

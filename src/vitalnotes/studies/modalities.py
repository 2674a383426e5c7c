"""The notes paper's Table 1."""

from vitalnotes.report.study import Section
from vitalnotes.studies.bench import Bench
from vitalnotes.studies.request import Job, Request
from vitalnotes.studies.study import Conclusions, Study
from vitalnotes.studies.tables import WITH_INTERVAL, Means, result_lines

TASKS = ("decompensation", "mortality", "phenotyping")
_MODELS = (
    "lstm",
    "crossmodal-series",
    "lstm-notes",
    "crossmodal-notes",
    "lstm+notes",
    "crossmodal",
)
_ANOTHER_PAPERS = "published ensemble"


def _plan(request: Request) -> list[Job]:
    return request.jobs(request.chosen({model: {"model": model} for model in _MODELS}), TASKS)


def _conduct(request: Request, jobs: list[Job], bench: Bench) -> Conclusions:
    done = bench.run(jobs)
    means = Means(jobs, done, request.records())
    labels = {variant: variant for variant in means.variants}
    section = Section(
        "Models",
        "Laid out as the notes paper's Table 1, in percent: the series alone (lstm, "
        f"crossmodal-series), the notes alone, and both (lstm+notes, crossmodal). {WITH_INTERVAL}",
        means.by_task(labels, quoted=[_ANOTHER_PAPERS]),
        means.task_plots(labels, joined=False),
    )
    return Conclusions(result_lines(done), [section])


MODALITIES = Study("Series, notes and both", _plan, _conduct)

"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vitalnotes.api.options import DEFAULT_CACHE
from vitalnotes.errors import InputError

CACHE = Path(DEFAULT_CACHE)


def _existing(folder: Path | None) -> Path | None:
    """The commonest mistake, refused before anything heavy is imported."""
    if folder and not folder.exists():
        from vitalnotes.storage.scratch import recover_missing

        recover_missing(folder)
        if not folder.exists():
            raise InputError(folder, "there is no such folder", "Check the path")
    return folder


_DATA = Argument(metavar="DATA", help="A folder of raw files, or a store.", callback=_existing)

Run = Annotated[
    Path, Argument(metavar="RUN", help="A folder that train wrote.", callback=_existing)
]
Data = Annotated[Path, _DATA]
ConfiguredData = Annotated[Path | None, _DATA]
Table = Annotated[Path, Option("--out", help="The file to write: .csv or .parquet.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier result.")]
CacheFolder = Annotated[Path, Option("--cache", help="Where derived data is kept.")]
Config = Annotated[Path | None, Option(help="A TOML file of settings. Options win over it.")]

Task = Annotated[
    str | None,
    Option(help="sepsis, mortality, decompensation, phenotyping, sepsis-onset or custom."),
]
Hours = Annotated[
    int | None, Option(help="The prediction hour. Default: 48 for mortality, otherwise 24.")
]
Protocol = Annotated[
    str | None, Option(help="safe (default), or paper to compare with published tables.")
]
Variables = Annotated[str | None, Option(help="all (default), sepsis (40) or benchmark (17).")]
LabDelay = Annotated[float | None, Option(help="Hours until a MIMIC-III lab counts. Default: 1.")]
RadiologyDelay = Annotated[
    float | None, Option(help="Hours until a MIMIC-III radiology report counts. Default: 2.")
]
ApproximateIcd10 = Annotated[
    bool | None,
    Option("--approximate-icd10", help="Label ICD-10 stays by an unvalidated Angus list."),
]
AsOf = Annotated[
    str | None, Option(help="Show the data as it stood at this time. Default: its latest.")
]

Split = Annotated[
    str | None, Option(help="benchmark, a date from which patients are tested, or a file.")
]
AlertRate = Annotated[float | None, Option(help="The share of samples to alert on, such as 0.05.")]
Model = Annotated[
    str | None, Option(help="ensemble (default), boosted, clock, or one of the papers' models.")
]
Effort = Annotated[str | None, Option(help="For ensemble: quick, normal (default) or best.")]
Preset = Annotated[
    str | None, Option(help="paper: the whole method of the model's paper, with its protocol.")
]
Encoder = Annotated[str | None, Option(help="A Hugging Face name, or a folder.")]
MovedEncoder = Annotated[str | None, Option(help="Where the run's encoder is now.")]
Device = Annotated[str | None, Option(help="auto (default), cpu, cuda, cuda:N or mps.")]

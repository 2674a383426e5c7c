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
AsOf = Annotated[
    str | None, Option(help="Show the data as it stood at this time. Default: its latest.")
]
Encoder = Annotated[str | None, Option(help="A Hugging Face name, or a folder.")]
MovedEncoder = Annotated[str | None, Option(help="Where the run's encoder is now.")]
Device = Annotated[str | None, Option(help="auto (default), cpu, cuda, cuda:N or mps.")]

"""The single file that `--out` names: what it may not be, and writing it as JSON."""

import json
from collections.abc import Mapping
from pathlib import Path

from vitalnotes.api.options import Data, Place
from vitalnotes.errors import InputError
from vitalnotes.storage.atomic import atomic_file

_ANOTHER = "Name another file to write"

# Spelt out, since the modules that write these files take a second to import.
_OF_A_MODEL, _OF_A_RESULT = "model.json", ("metrics.json", "predictions.csv", "report.html")


def check_output(out: Place | None, data: Data | None, *suffixes: str) -> None:
    """Refuse a file of another format, one that is among the input, and a part of any run."""
    if out is None:
        return
    if Path(out).suffix.lower() not in suffixes:
        raise InputError(out, "its format is unknown", f"End the name in {' or '.join(suffixes)}")
    file = Path(out).resolve()
    if not file.exists():
        return
    if data is not None and not isinstance(data, Mapping) and _is_input(file, Path(data)):
        raise InputError(out, "it is one of the input files", _ANOTHER)
    if _is_a_runs(file):
        raise InputError(out, "it is one of the run's own files", _ANOTHER)


def write_json(content: object, out: Place) -> None:
    with atomic_file(Path(out)) as partial:
        partial.write_text(json.dumps(content, indent=1), encoding="utf-8")


def _is_input(file: Path, data: Path) -> bool:
    from vitalnotes.sources import is_store, recognise

    if data.resolve() not in file.parents:
        return False
    return any(map(file.samefile, data.iterdir() if is_store(data) else recognise(data)[1]))


def _is_a_runs(file: Path) -> bool:
    """Above all, a report is shared, and must never become a page of note text."""
    if file.suffix == ".json" and file.with_name(_OF_A_MODEL).exists():
        return True
    if file.name not in _OF_A_RESULT:
        return False
    from vitalnotes.training.results import is_result

    return is_result(file.parent)

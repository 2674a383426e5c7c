"""Writes a whole hospital, a batch at a time, so that memory does not grow with its size."""

from contextlib import ExitStack, closing
from pathlib import Path

from vitalnotes.errors import InputError, unknown_value
from vitalnotes.progress import progress
from vitalnotes.simulator.batch import draw_batch
from vitalnotes.simulator.files import CsvFile
from vitalnotes.simulator.formats import eicu, mimic3, mimic4, tables
from vitalnotes.storage.atomic import atomic_folder
from vitalnotes.storage.manifests import SIMULATED

_WRITERS = {"mimic3": mimic3, "mimic4": mimic4, "eicu": eicu, "tables": tables}
FORMATS = tuple(_WRITERS)
_STAYS_IN_A_BATCH = 500


def write_hospital(folder: Path, *, stays: int, format: str = "mimic3", seed: int = 0) -> None:
    """Write `stays` simulated ICU stays into a new or empty folder, as one of `FORMATS`.

    The same `stays` and `seed` give the same bytes, and the same patients in every format.
    """
    if format not in FORMATS:
        raise unknown_value("--format", format, FORMATS)
    if stays < 1:
        raise InputError("--stays", f"{stays} is too few", "Ask for at least 1")
    if seed < 0:
        raise InputError("--seed", f"{seed} is negative", "Choose 0 or more")
    writer = _WRITERS[format]
    with (
        atomic_folder(folder) as partial,
        progress("Simulating", stays, "stays") as advance,
        ExitStack() as stack,
    ):
        (partial / SIMULATED).write_text(f"{stays} simulated stays, from seed {seed}.\n")
        files = {
            table: stack.enter_context(closing(CsvFile(partial, writer.LAYOUT, table)))
            for table in writer.LAYOUT.headers
        }
        for before in range(0, stays, _STAYS_IN_A_BATCH):
            count = min(_STAYS_IN_A_BATCH, stays - before)
            for table, columns in writer.rows(draw_batch(seed, before, count)):
                files[table].add(columns)
            advance(count)

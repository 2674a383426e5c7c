"""The PhysioNet challenges' layout: one small file for each patient, in one folder for each set.

Opening a parser costs more than parsing one such file, so many are joined and parsed as one.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from vitalnotes.errors import InputError
from vitalnotes.progress import progress

UNPACK_AGAIN = "Download and unpack it again"

_BATCH_FILES = 2000


def find_files(folder: Path, pattern: str, depth: int = 2) -> list[Path]:
    """The files with such a name in a folder, or up to `depth` levels below it."""
    found = []
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith("."):
            continue
        if not entry.is_dir():
            if re.fullmatch(pattern, entry.name, re.IGNORECASE):
                found.append(folder / entry.name)
        elif depth and os.access(entry, os.R_OK):
            found += find_files(folder / entry.name, pattern, depth - 1)
    return found


def listing(paths: Sequence[Path]) -> pa.Table:
    """Each file's number, the id that its name gives, and its set as the site."""
    by_id: dict[str, Path] = {}
    for path in paths:
        if (first := by_id.setdefault(path.stem, path)) != path:
            raise InputError(path, f"the same stay is also at {first}", "Keep one of the two")
    sites = {folder: folder.resolve().name for folder in {path.parent for path in paths}}
    site = [sites[path.parent] for path in paths]
    return pa.table({"file": np.arange(len(paths)), "stay_id": list(by_id), "site": site})


def read_files(
    paths: Sequence[Path],
    delimiter: str,
    columns: Mapping[str, pa.DataType],
    optional: Sequence[str] = (),
) -> Iterator[pa.Table]:
    """Batches of whole files: the given columns, and the number of each row's `file`."""
    parsing = csv.ParseOptions(delimiter=delimiter, quote_char=False)
    converting = csv.ConvertOptions(
        include_columns=list(columns),
        include_missing_columns=True,
        column_types=columns,
        strings_can_be_null=True,
    )

    def parsed(files: Sequence[tuple[int, list[bytes]]]) -> pa.Table:
        first, (header, *_) = files[0]
        names = header.decode("utf-8-sig", "replace").split(delimiter)
        if missing := [name for name in columns if name not in (*names, *optional)]:
            raise InputError(paths[first], f"it has no column {missing[0]}", UNPACK_AGAIN)
        text = b"\n".join([header, *(row for _, lines in files for row in lines[1:]), b""])
        try:
            rows = csv.read_csv(pa.BufferReader(text), None, parsing, converting)
        except pa.ArrowInvalid:
            for file in files if len(files) > 1 else ():
                parsed([file])  # Alone, the file at fault names itself.
            cause = "a row is cut short or has text in place of a number"
            raise InputError(paths[first], cause, UNPACK_AGAIN) from None
        numbers = np.repeat([n for n, _ in files], [len(lines) - 1 for _, lines in files])
        return rows.append_column("file", pa.array(numbers))

    with progress("Reading patients", len(paths), "files") as advance:
        for start in range(0, len(paths), _BATCH_FILES):
            batch = paths[start : start + _BATCH_FILES]
            files = ((number, _lines(path)) for number, path in enumerate(batch, start))
            for _, alike in groupby(files, key=lambda file: file[1][0]):
                yield parsed(list(alike))
            advance(len(batch))


def _lines(path: Path) -> list[bytes]:
    try:
        return list(filter(None, path.read_bytes().splitlines())) or [b""]
    except OSError:
        raise InputError(path, "it may not be read", "Check its permissions") from None

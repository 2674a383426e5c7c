"""Hidden folders in which results are made, and the clearing up after a process that was killed.

A scratch folder holds `new/NAME`, and `old/NAME` once an earlier result has made way. Its process
holds `lock` from before `new` exists, so one with either folder and a free lock is abandoned.
"""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

NEW, OLD = "new", "old"

_PREFIX = ".partial-vitalnotes-"


@contextmanager
def scratch_in(parent: Path) -> Iterator[Path]:
    """A private folder on the parent's file system, so that a rename out of it is atomic."""
    parent.mkdir(parents=True, exist_ok=True)
    recover(parent)
    scratch = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    try:
        with FileLock(scratch / "lock"):
            (scratch / NEW).mkdir()
            try:
                yield scratch
            finally:
                _close(scratch)
    finally:
        with suppress(OSError):
            (scratch / "lock").unlink(missing_ok=True)
            scratch.rmdir()


def recover(parent: Path) -> None:
    """Finish the replacements that were cut short in a folder, and delete half-written results."""
    for scratch in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # It is in use, or another user's.
            if (scratch / NEW).exists() or (scratch / OLD).exists():
                with FileLock(scratch / "lock", timeout=0):
                    _close(scratch)
                shutil.rmtree(scratch)


def recover_missing(folder: Path) -> None:
    """A kill may have come just as this folder, or the run that holds it, was being replaced."""
    for parent in folder.resolve().parents[:2]:
        recover(parent)


def _close(scratch: Path) -> None:
    """An old result makes way only for a whole one, so where both are here the new one goes in."""
    for old in scratch.glob(f"{OLD}/*"):
        if (new := scratch / NEW / old.name).exists():
            new.rename(scratch.parent / old.name)
    for part in (OLD, NEW):
        shutil.rmtree(scratch / part, ignore_errors=True)

"""Files and folders that appear whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vitalnotes.errors import InputError


@contextmanager
def _beside(target: Path) -> Iterator[Path]:
    """A private scratch folder on the target's file system, so that a rename is atomic."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".partial-", dir=target.parent))
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def atomic_file(target: Path) -> Iterator[Path]:
    """Yield a path to write, which becomes `target` if the block succeeds."""
    if target.is_dir():
        raise InputError(target, "this is a folder", "Name a file to write")
    with _beside(target) as scratch:
        yield scratch / target.name
        (scratch / target.name).replace(target)


def check_replaceable(target: Path, *, marker: str | None = None, overwrite: bool = False) -> None:
    """Refuse a folder with content, unless it holds our `marker` file and may be overwritten."""
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return
    if marker is None or not (target / marker).is_file():
        raise InputError(target, "this exists and holds other files", "Name a new or empty folder")
    if not overwrite:
        raise InputError(target, "this exists already", "Name a new folder, or pass --overwrite")


@contextmanager
def atomic_folder(
    target: Path, *, marker: str | None = None, overwrite: bool = False
) -> Iterator[Path]:
    """Yield an empty folder to fill, which becomes `target` if the block succeeds.

    An earlier result is replaced only once the new one is whole. What the user put beside it,
    under names that the new result does not use, is kept.
    """
    check_replaceable(target, marker=marker, overwrite=overwrite)
    target = target.resolve()
    with _beside(target) as scratch:
        new, old = scratch / "new", scratch / "old"
        new.mkdir()
        yield new
        check_replaceable(target, marker=marker, overwrite=overwrite)
        if not target.exists():
            new.rename(target)
            return
        for entry in target.iterdir():
            if not (new / entry.name).exists():
                copy = shutil.copytree if entry.is_dir() else shutil.copy2
                copy(entry, new / entry.name)
        target.rename(old)
        try:
            new.rename(target)
        except BaseException:
            old.rename(target)
            raise

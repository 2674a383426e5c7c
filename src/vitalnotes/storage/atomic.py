"""Files and folders that appear whole or not at all, also after a power cut."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from vitalnotes.errors import InputError
from vitalnotes.storage.flushing import flush, flush_tree
from vitalnotes.storage.room import lack_of_room
from vitalnotes.storage.scratch import NEW, OLD, recover, scratch_in


@contextmanager
def _beside(target: Path) -> Iterator[tuple[Path, Path]]:
    """Where the new result is made, and where the target really is."""
    real = target.resolve()
    try:
        with scratch_in(real.parent) as scratch:
            yield scratch / NEW / real.name, real
            flush(real.parent)  # before an earlier result is deleted with the scratch folder
    except Exception as error:
        if refusal := lack_of_room(error, target):
            raise refusal from None
        raise


@contextmanager
def atomic_file(target: Path) -> Iterator[Path]:
    """Yield a path to write, which becomes `target` if the block succeeds."""
    if target.is_dir():
        raise InputError(target, "this is a folder", "Name a file to write")
    with _beside(target) as (new, real):
        yield new
        flush(new)
        if real.exists():
            shutil.copymode(real, new)
        new.replace(real)


def check_replaceable(target: Path, *, marker: str | None = None, overwrite: bool = False) -> None:
    """Refuse a folder with content, unless it holds our `marker` file and may be overwritten."""
    real = target.resolve()
    recover(real.parent)
    if not real.exists():
        return
    if not real.is_dir() or any(real.iterdir()):
        if marker is None or not (real / marker).is_file():
            cause = "this exists and holds other files"
            raise InputError(target, cause, "Name a new or empty folder")
        if not overwrite:
            mend = "Name a new folder, or pass --overwrite"
            raise InputError(target, "this exists already", mend)
    if real.is_mount() or Path.cwd().is_relative_to(real):
        cause = "the working folder, or a disk's top folder, cannot be replaced"
        raise InputError(target, cause, "Name a folder inside it")


@contextmanager
def atomic_folder(
    target: Path, *, marker: str | None = None, overwrite: bool = False, ours: Collection[str] = ()
) -> Iterator[Path]:
    """Yield an empty folder to fill, which becomes `target` if the block succeeds.

    An earlier result is replaced only once the new one is whole. What the user put beside it,
    under names that the new result does not use, is kept, and so are the folder's permissions.
    `ours` are names that only some results use, and that are never the user's.
    """
    check_replaceable(target, marker=marker, overwrite=overwrite)
    with _beside(target) as (new, real):
        new.mkdir()
        yield new
        check_replaceable(target, marker=marker, overwrite=overwrite)
        if real.exists():
            replaced = {*ours, *(entry.name for entry in new.iterdir())}
            shutil.copytree(
                real,
                new,
                symlinks=True,
                ignore=lambda folder, _: replaced if Path(folder) == real else (),
                dirs_exist_ok=True,
            )
        flush_tree(new)
        if real.exists():
            old = new.parents[1] / OLD
            old.mkdir()
            real.rename(old / real.name)
        new.rename(real)

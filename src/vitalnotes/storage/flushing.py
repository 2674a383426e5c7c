"""Putting what was written on the disk itself, where it outlasts a power cut."""

import errno
import os
from pathlib import Path

# What Windows and some network file systems answer where they have no way to flush.
_CANNOT_FLUSH = (errno.EACCES, errno.EBADF, errno.EINVAL)


def flush(path: Path) -> None:
    """A file's bytes, or a folder's list of names."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in _CANNOT_FLUSH:
            raise


def flush_tree(folder: Path) -> None:
    for path in (*folder.rglob("*"), folder):
        if not path.is_symlink():
            flush(path)

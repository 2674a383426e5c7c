"""Telling a full disk from other failures, whichever library met it."""

import errno
import os
from os import PathLike

from vitalnotes.errors import InputError

_REASONS = tuple(os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))


def lack_of_room(error: BaseException | None, where: str | PathLike[str]) -> InputError | None:
    """DuckDB, Arrow and safetensors each have their own error, and all quote the system's words."""
    while error:
        for reason in _REASONS:
            if reason in str(error):
                mend = "Free some space there, or name a place on another disk"
                return InputError(where, f"it could not be written ({reason})", mend)
        error = error.__context__
    return None
